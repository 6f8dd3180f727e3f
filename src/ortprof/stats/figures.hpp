#pragma once

#include <cmath>
#include <cstddef>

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

struct Interval {
  double low = 0;
  double high = 0;
};

struct Ratio {
  double value = 1;
  Interval interval;  ///< 95%; from 0 to infinity if the samples are too few
  double a = 0;       ///< the typical value of each side
  double b = 0;
  bool has_interval() const { return std::isfinite(interval.high); }
};

}  // namespace ortprof
