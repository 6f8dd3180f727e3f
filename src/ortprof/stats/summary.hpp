#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace ortprof {

struct Summary {
  size_t count = 0;
  double mean = 0;
  double stddev = 0;  ///< of the sample, with n - 1
  double min = 0;
  double median = 0;
  double p90 = 0;
  double p95 = 0;
  double p99 = 0;
  double p999 = 0;
  double max = 0;
};

/// Interpolates between neighbours, as NumPy does. Reorders `values`. Zero if there are none.
double quantile(std::span<double> values, double fraction);
double median(std::vector<double> values);
/// Of `count` values, of which those missing from `present` are zero. Reorders `present`.
double median_with_zeros(std::vector<float>& present, size_t count);
double mean(std::span<const double> values);
double variance(std::span<const double> values);
Summary summarize(std::vector<double> values);

}  // namespace ortprof
