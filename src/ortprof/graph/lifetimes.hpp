#pragma once

#include "ortprof/graph/graph_index.hpp"

namespace ortprof {

/// Tells each of a profile's nodes how long its outputs take memory, by the rules of ORT's allocation
/// planner, and counts the session's weights. `twins` holds the node of `optimised`, or kNone, for each of
/// the profile's.
void add_lifetimes(Profile& profile, const GraphIndex& source, const GraphIndex& optimised,
                   const std::vector<uint32_t>& twins);

}  // namespace ortprof
