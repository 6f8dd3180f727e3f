#pragma once

#include "ortprof/analysis/diff/comparison.hpp"
#include "ortprof/analysis/diff/replicates.hpp"

namespace ortprof {

/// The rows of a comparison that has its sides. Unless `testable`, no row is called faster or slower.
std::vector<ChangedRow> compare_rows(const Comparison& comparison, const std::array<Replicates, 2>& samples,
                                     bool testable);

/// A row for each session of two programs or workloads that took turns, whose nodes were not timed.
std::vector<ChangedRow> compare_sessions(const Comparison& comparison);

}  // namespace ortprof
