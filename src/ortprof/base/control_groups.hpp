#pragma once

#include <optional>

#include "ortprof/base/files.hpp"

namespace ortprof {

// The tightest limits of this process's control groups and of those above them, in version 1 or 2. The
// kernel's files lie under `root`.

/// In cores.
std::optional<double> cpu_quota(const Path& root = "/");
/// The bytes that can still be allocated.
std::optional<double> memory_left_in_groups(const Path& root = "/");

}  // namespace ortprof
