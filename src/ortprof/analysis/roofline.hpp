#pragma once

#include "ortprof/analysis/grouping.hpp"

namespace ortprof {

/// Sets the bound of each row, grouped by node, for which the peaks and its work settle one.
void add_bounds(const Profile& profile, std::vector<Row>& node_rows);

/// Of the nearest level of memory that holds `bytes`, give or take the gap between measured sizes.
double bandwidth_for(const MachinePeaks& peaks, double bytes);

}  // namespace ortprof
