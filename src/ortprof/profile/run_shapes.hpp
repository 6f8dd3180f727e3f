#pragma once

#include <span>
#include <vector>

#include "ortprof/profile/profile.hpp"

namespace ortprof {

/// Equal for runs whose calls had the same shapes, and 0 for one with no call.
std::vector<uint64_t> shape_signatures(const Profile& profile);

std::span<const Call> calls_of(const Profile& profile, uint32_t run);

/// A measure of each run's work: the elements in its calls' tensors or, with no call, in its sample.
std::vector<double> run_sizes(const Profile& profile);

}  // namespace ortprof
