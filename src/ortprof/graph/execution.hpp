#pragma once

#include <vector>

#include "ortprof/graph/graph_index.hpp"
#include "ortprof/profile/profile.hpp"

namespace ortprof {

/// How ORT ran an optimised graph.
struct Execution {
  std::vector<std::vector<uint32_t>> order;  ///< each graph's nodes
  std::vector<uint32_t> profiled;            ///< for each node, its number in the profile, or kNone
};

/// `profile` comes from ORT's trace of the session that saved `graph`.
Execution learn_execution(const GraphIndex& graph, const Profile& profile);

}  // namespace ortprof
