#pragma once

#include <string>

#include "ortprof/output/output.hpp"

namespace ortprof {

/// All from which the same result can be made again.
Recording recording_of(const Report& report);
Recording recording_of(const Comparison& comparison);

/// A Chrome trace of a few runs, for Perfetto, that also holds the whole profile.
std::string write_saved_profile(const Result& result);

}  // namespace ortprof
