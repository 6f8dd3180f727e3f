#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "ortprof/base/files.hpp"

namespace ortprof {

// Reads /proc and /sys. What is not there is empty, or 0.

/// The text after `key` on the first line that starts with it.
std::string kernel_field(const Path& file, std::string_view key = "");
std::optional<double> number_in(const std::string& text, size_t word = 0);
/// Of a field in kB.
uint64_t kernel_bytes(const Path& file, std::string_view key);

}  // namespace ortprof
