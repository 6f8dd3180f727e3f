#pragma once

#include <cstdint>
#include <vector>

#include "ortprof/analysis/rows.hpp"
#include "ortprof/profile/profile.hpp"

namespace ortprof {

SlowCalls find_slow_calls(const Profile& profile);

/// The most time first.
std::vector<SlowNode> slow_calls_by_node(const Profile& profile, const SlowCalls& slow);

}  // namespace ortprof
