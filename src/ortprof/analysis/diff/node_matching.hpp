#pragma once

#include <array>
#include <vector>

#include "ortprof/profile/profile.hpp"

namespace ortprof {

/// For each side and each of its nodes, a number that it shares with its counterparts. A fusion
/// gives several nodes of one side the same number.
std::array<std::vector<uint32_t>, 2> match_nodes(const Profile& a, const Profile& b);

/// Where a rewrite left an operator on one side only: for each side, the operator under which its row goes.
std::array<std::map<std::string, std::string>, 2> match_ops(const Profile& a, const Profile& b);

/// Puts the sessions of `b`, which has as many, in the order of their counterparts: by name, or else by
/// nodes.
void align_sessions(const Profile& a, Profile& b);

}  // namespace ortprof
