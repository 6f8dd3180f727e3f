#pragma once

#include "ortprof/graph/graph_index.hpp"
#include "ortprof/profile/profile.hpp"

namespace ortprof {

/// The FLOPs and bytes of one call of `node`, each empty where no rule covers it. `shapes` are as ORT
/// traces them. docs/measurement.md lists the conventions.
Work count_work(const GraphIndex& graph, const GraphIndex::Node& node, const Shapes& shapes);

}  // namespace ortprof
