#pragma once

#include <vector>

#include "ortprof/analysis/report.hpp"

namespace ortprof {

/// A node's calls on one set of shapes, as means per counted run.
struct ShapeUse {
  uint32_t shapes = kNone;  ///< kNone stands for all further ones
  double calls_per_run = 0;
  double self_us = 0;
};

/// For each node, the first `most` shapes that it met, and the rest as one. A decoder meets new ones in
/// every run, so grouping by node and shape could give a row for each call.
std::vector<std::vector<ShapeUse>> shapes_by_node(const Report& report, size_t most);

}  // namespace ortprof
