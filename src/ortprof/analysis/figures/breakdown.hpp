#pragma once

#include <vector>

#include "ortprof/analysis/diff/comparison.hpp"
#include "ortprof/analysis/figures/node_shapes.hpp"
#include "ortprof/analysis/grouping.hpp"

// A result under each of the usual keys, for a page whose reader picks one.
namespace ortprof {

struct GroupedRows {
  View view;
  Totals totals;
  Shortened shown;  ///< empty by node alone, for which the breakdown's own `nodes` serve
  /// Where a key can split a node: the rows that groups open into.
  std::vector<Row> parts;
  /// For each row, indices of `parts` or else of nodes. Empty if the rows do not open.
  std::vector<std::vector<uint32_t>> members;
};

struct Breakdown {
  std::vector<Row> nodes;  ///< one for each of the profile's, in its order
  std::vector<std::vector<ShapeUse>> shapes;
  std::vector<GroupedRows> groupings;  ///< the report's own first
};

Breakdown break_down(const Report& report);

/// The comparison's own grouping first.
std::vector<Comparison> break_down(const Comparison& comparison);

}  // namespace ortprof
