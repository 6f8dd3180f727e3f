#pragma once

#include <string>

#include "ortprof/output/result.hpp"

namespace ortprof {

/// A Chrome trace of a few runs, for Perfetto, that also holds the whole profile.
std::string write_saved_profile(const Result& result);

}  // namespace ortprof
