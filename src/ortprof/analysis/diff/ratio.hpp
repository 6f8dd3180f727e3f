#pragma once

#include <span>

#include "ortprof/profile/measurement.hpp"
#include "ortprof/stats/inference.hpp"

namespace ortprof {

struct Ratio {
  double value = 1;
  Interval interval;  ///< 95%; from 0 to infinity if the samples are too few
  double a = 0;       ///< the typical value of each side
  double b = 0;
  bool has_interval() const { return std::isfinite(interval.high); }
};

/// `b` less `a`, by trimmed means. Paired samples were taken side by side, one for one.
Estimate trimmed_difference(std::span<const double> a, std::span<const double> b, bool paired);

/// `b` over `a`, from the logarithms of the samples.
Ratio ratio_of(std::span<const double> a, std::span<const double> b, bool paired);

/// Above what reordering float arithmetic does, and below what a change of precision does.
inline constexpr double kOutputTolerance = 1e-3;
bool outputs_agree(std::span<const OutputDifference> differences, double tolerance);

}  // namespace ortprof
