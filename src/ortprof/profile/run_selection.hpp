#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "ortprof/profile/profile.hpp"

namespace ortprof {

/// Which runs of each source count.
struct RunSelection {
  std::optional<uint32_t> warmup;
  /// "last", "N", or "A:B" without B. Runs count from 0, and from the end if negative.
  std::string range;
};

/// Sets the role of each run. What `selection` leaves open stays as it is.
void select_runs(Profile& profile, const RunSelection& selection);

/// Makes the runs that start before `time_us` the warm-up. Does nothing, and is false, if all do.
bool warm_up_until(Profile& profile, double time_us);
/// Makes one source of the files that per-run profiling wrote, as if one trace held their runs.
void join_sources(Profile& profile);

}  // namespace ortprof
