#pragma once

#include <cmath>
#include <optional>
#include <span>
#include <vector>

#include "ortprof/stats/figures.hpp"

namespace ortprof {

/// A value whose error follows Student's t.
struct Estimate {
  double value = 0;
  double standard_error = HUGE_VAL;  ///< infinite when the samples are too few to tell
  double degrees_of_freedom = 1;

  bool known() const { return std::isfinite(standard_error); }
  /// At 95%.
  Interval interval() const;
  /// Two-sided, against zero.
  double p_value() const;
};

Estimate estimate_mean(std::span<const double> samples);

/// Yuen's trimmed mean, which a few samples hit by a burst of noise do not move. A fifth of the
/// samples is cut at each end.
Estimate estimate_trimmed_mean(std::span<const double> samples);

/// `b` less `a`, for independent estimates, with Welch's degrees of freedom.
Estimate difference(const Estimate& a, const Estimate& b);

/// Holm's adjustment, which bounds the chance of even one false alarm among all the tests.
std::vector<double> holm_adjusted(std::span<const double> p_values);

}  // namespace ortprof
