#pragma once

#include <span>
#include <vector>

#include "ortprof/analysis/report.hpp"

namespace ortprof {

/// Consecutive runs with one role.
struct Stretch {
  uint32_t first_run = 0;
  uint32_t runs = 0;
  RunRole role = RunRole::kCounted;
  double min_us = 0;
  double median_us = 0;
  double max_us = 0;
};

/// All runs in order, in about `most` stretches.
std::vector<Stretch> latency_series(const Profile& profile, size_t most);

/// Bins of one width. Each holds its lower edge.
struct Histogram {
  double start_us = 0;
  double width_us = 0;
  std::vector<uint32_t> counts;
  uint32_t beyond = 0;  ///< outliers past the last bin
};

/// Of the counted runs of each report, on the same bins. Each report has counted runs.
std::vector<Histogram> latency_histograms(std::span<const Report> reports);

}  // namespace ortprof
