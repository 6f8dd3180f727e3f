#pragma once

#include <string>
#include <vector>

#include "ortprof/analysis/sweep.hpp"

namespace ortprof {

/// A sweep along the last size that it varies, with one curve for each value of the others.
struct SweepCurves {
  struct Point {
    std::string size;  ///< "16", or "1x3x224x224"
    double position;   ///< along the axis, from 0 to 1
    double median_us;
    double low_us;
    double high_us;
    double throughput;
  };
  struct Curve {
    std::string label;  ///< "batch=4"; empty if only one size varies
    std::vector<Point> points;
  };
  std::string varied;           ///< "size", "threads" or "concurrency"
  std::string axis;             ///< "sequence (log scale)"
  std::string throughput_unit;  ///< "items/s" or "runs/s"
  std::vector<Curve> curves;
  std::string latency = "latency";
};

/// A point reaches from its fastest run to its 90th percentile.
SweepCurves sweep_curves(const Sweep& sweep);

/// A point reaches from the fastest sample of its size to the slowest. No curve, unless the sizes differ.
SweepCurves sample_curves(const Report& report);

}  // namespace ortprof
