#include "ortprof/analysis/diff/ratio.hpp"

#include <algorithm>
#include <vector>

namespace ortprof {

Estimate trimmed_difference(std::span<const double> a, std::span<const double> b, bool paired) {
  if (!paired) return difference(estimate_trimmed_mean(a), estimate_trimmed_mean(b));
  std::vector<double> differences(a.size());
  std::ranges::transform(b, a, differences.begin(), std::minus());
  return estimate_trimmed_mean(differences);
}

Ratio ratio_of(std::span<const double> a, std::span<const double> b, bool paired) {
  const auto logarithms = [](std::span<const double> values) {
    constexpr double kSmallest = 1e-3;  // a trace's run can take 0 µs
    std::vector<double> logs(values.size());
    std::ranges::transform(values, logs.begin(),
                           [&](double value) { return std::log(std::max(value, kSmallest)); });
    return logs;
  };
  const std::vector<double> log_a = logarithms(a);
  const Estimate change = trimmed_difference(log_a, logarithms(b), paired);
  const Interval interval = change.interval();
  const double typical_a = std::exp(estimate_trimmed_mean(log_a).value);
  return {std::exp(change.value),
          {std::exp(interval.low), std::exp(interval.high)},
          typical_a,
          typical_a * std::exp(change.value)};
}

bool outputs_agree(std::span<const OutputDifference> differences, double tolerance) {
  return std::ranges::all_of(differences,
                             [&](const OutputDifference& output) { return output.agrees_within(tolerance); });
}

}  // namespace ortprof
