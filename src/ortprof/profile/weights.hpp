#pragma once

#include "ortprof/profile/profile.hpp"

namespace ortprof {

/// Sets how many runs each counted run stands for. The replays of a recorded session stand for its counted
/// runs. The runs of a kept workload keep their number, and get the mix that the program had.
void weigh_runs(Profile& profile);

bool has_weights(const Profile& profile);

/// The time of the counted runs with an instrument over that of those without: the median over the samples.
std::optional<double> slowdown_by_sample(const Profile& profile);

}  // namespace ortprof
