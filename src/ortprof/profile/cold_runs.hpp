#pragma once

#include "ortprof/profile/profile.hpp"

namespace ortprof {

/// A run is still cold if it takes this many times as long as later ones.
inline constexpr double kColdFactor = 1.25;

/// The default warm-up of one trace: its first run if there are others, and each next one that is still cold.
/// Past the second, that is at most half of the runs.
void set_cold_runs_apart(Profile& profile);

}  // namespace ortprof
