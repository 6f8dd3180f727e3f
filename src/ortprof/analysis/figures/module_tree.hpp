#pragma once

#include <string>
#include <vector>

#include "ortprof/analysis/report.hpp"

namespace ortprof {

/// A module, or a node in one, laid along the mean run.
struct Branch {
  std::string name;  ///< empty for a node
  uint32_t node = kNone;
  uint32_t parent = kNone;
  uint32_t depth = 0;
  double start_us = 0;
  double total_us = 0;  ///< device time, where there is any
  double share = 0;
};

/// The root is the whole run. A parent comes before its children, and the costliest child starts first.
std::vector<Branch> module_tree(const Report& report);

}  // namespace ortprof
