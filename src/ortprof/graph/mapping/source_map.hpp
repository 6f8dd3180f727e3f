#pragma once

#include <string>
#include <vector>

#include "ortprof/graph/mapping/source_graph.hpp"

namespace ortprof {

struct SourceMap {
  std::vector<Origin> origins;       ///< for each optimised node
  std::vector<uint32_t> principals;  ///< for each, the source node that does its main work, or kNone
  std::vector<std::string> folded;   ///< source nodes that no optimised node computes
};

SourceMap map_to_source(const GraphIndex& optimised, const SourceGraph& source);

}  // namespace ortprof
