#pragma once

#include "ortprof/profile/profile.hpp"

// Which runs count.
namespace ortprof {

/// A run is still cold if it takes this many times as long as later ones.
inline constexpr double kColdFactor = 1.25;

/// The phases and the default warm-up of one trace of one session. docs/traces.md gives the rule.
void classify_runs(Profile& profile);

/// Sets the role of each run. What `selection` leaves open stays as it is.
void select_runs(Profile& profile, const RunSelection& selection);

/// Makes the runs that start before `time_us` the warm-up. Does nothing, and is false, if all do.
bool warm_up_until(Profile& profile, double time_us);

/// Makes one source of the files that per-run profiling wrote, as if one trace held their runs.
void join_sources(Profile& profile);

}  // namespace ortprof
