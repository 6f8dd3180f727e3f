#include "ortprof/stats/inference.hpp"

#include <boost/math/distributions/students_t.hpp>

#include <algorithm>
#include <numeric>

#include "ortprof/stats/summary.hpp"

namespace ortprof {
namespace {

// Long doubles would cost ten times as much, for digits that no report shows.
using StudentT = boost::math::students_t_distribution<
    double, boost::math::policies::policy<boost::math::policies::promote_double<false>>>;

double square(double value) { return value * value; }

}  // namespace

Interval Estimate::interval() const {
  const double margin = boost::math::quantile(StudentT(degrees_of_freedom), 0.975) * standard_error;
  return {value - margin, value + margin};
}

double Estimate::p_value() const {
  if (standard_error == 0) return value == 0 ? 1 : 0;
  return 2 * boost::math::cdf(StudentT(degrees_of_freedom), -std::abs(value) / standard_error);
}

Estimate estimate_mean(std::span<const double> samples) {
  if (samples.size() < 2) return {.value = mean(samples)};
  const auto count = static_cast<double>(samples.size());
  return {mean(samples), std::sqrt(variance(samples) / count), count - 1};
}

Estimate estimate_trimmed_mean(std::span<const double> samples) {
  const size_t cut = samples.size() / 5;
  if (cut == 0) return estimate_mean(samples);
  std::vector<double> sorted(samples.begin(), samples.end());
  std::ranges::sort(sorted);
  const auto middle = std::span(sorted).subspan(cut, sorted.size() - 2 * cut);
  const double low = middle.front();
  const double high = middle.back();
  for (double& sample : sorted) sample = std::clamp(sample, low, high);
  const auto all = static_cast<double>(sorted.size());
  const auto kept = static_cast<double>(middle.size());
  return {mean(middle), std::sqrt((all - 1) * variance(sorted) / (kept * (kept - 1))), kept - 1};
}

Estimate difference(const Estimate& a, const Estimate& b) {
  const double value = b.value - a.value;
  if (!a.known() || !b.known()) return {.value = value};
  const double from_a = square(a.standard_error);
  const double from_b = square(b.standard_error);
  if (from_a + from_b == 0) return {value, 0, a.degrees_of_freedom + b.degrees_of_freedom};
  return {value, std::sqrt(from_a + from_b),
          square(from_a + from_b) /
              (square(from_a) / a.degrees_of_freedom + square(from_b) / b.degrees_of_freedom)};
}

std::vector<double> holm_adjusted(std::span<const double> p_values) {
  std::vector<size_t> order(p_values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t test) { return p_values[test]; });
  std::vector<double> adjusted(p_values.size());
  double floor = 0;
  size_t remaining = order.size();
  for (const size_t test : order) {
    floor = std::max(floor, std::min(1.0, p_values[test] * static_cast<double>(remaining--)));
    adjusted[test] = floor;
  }
  return adjusted;
}

}  // namespace ortprof
