#include "ortprof/stats/summary.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <numeric>

namespace ortprof {

double quantile(std::span<double> values, double fraction) {
  if (values.empty()) return 0;
  const double position = fraction * static_cast<double>(values.size() - 1);
  const auto below = values.begin() + static_cast<ptrdiff_t>(position);
  std::ranges::nth_element(values, below);
  if (below + 1 == values.end()) return *below;
  return std::lerp(*below, *std::min_element(below + 1, values.end()), position - std::floor(position));
}

double median(std::vector<double> values) { return quantile(values, 0.5); }

double median_with_zeros(std::vector<float>& present, size_t count) {
  const size_t zeros = count - present.size();
  if (count / 2 < zeros) return 0;
  const auto upper = present.begin() + static_cast<ptrdiff_t>(count / 2 - zeros);
  std::ranges::nth_element(present, upper);
  if (count % 2 == 1) return *upper;
  return (double{*upper} + (upper == present.begin() ? 0.0 : *std::max_element(present.begin(), upper))) / 2;
}

double stratified_median(std::span<const double> values, std::span<const uint32_t> strata,
                         std::span<const double> weights) {
  std::map<uint32_t, std::vector<double>> groups;
  for (size_t at = 0; at < values.size(); ++at) groups[strata.empty() ? 0 : strata[at]].push_back(values[at]);
  const auto weight_of = [&](uint32_t stratum) {
    return weights.empty() ? static_cast<double>(groups[stratum].size()) : weights[stratum];
  };
  double total = 0;
  for (const auto& [stratum, own] : groups) total += weight_of(stratum);
  double result = 0;
  for (auto& [stratum, own] : groups) result += quantile(own, 0.5) * (weight_of(stratum) / total);
  return result;
}

double mean(std::span<const double> values) {
  if (values.empty()) return 0;
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double variance(std::span<const double> values) {
  if (values.size() < 2) return 0;
  const double centre = mean(values);
  double squares = 0;
  for (const double value : values) squares += (value - centre) * (value - centre);
  return squares / static_cast<double>(values.size() - 1);
}

Summary summarize(std::vector<double> values, std::span<const double> weights) {
  if (std::ranges::adjacent_find(weights, std::not_equal_to()) == weights.end())
    return summarize(std::move(values));
  std::vector<std::pair<double, double>> ordered;
  for (size_t at = 0; at < values.size(); ++at) ordered.emplace_back(values[at], weights[at]);
  std::ranges::sort(ordered);
  const double total = std::reduce(weights.begin(), weights.end());
  const double centre = std::transform_reduce(values.begin(), values.end(), weights.begin(), 0.0) / total;
  double squares = 0;
  for (const auto& [value, weight] : ordered) squares += weight * (value - centre) * (value - centre);
  const auto quantile_at = [&](double fraction) {
    double left = fraction * total;
    return std::find_if(ordered.begin(), ordered.end() - 1,
                        [&](const auto& entry) { return (left -= entry.second) <= 0; })
        ->first;
  };
  return {values.size(),
          centre,
          std::sqrt(squares / total),
          ordered.front().first,
          quantile_at(0.5),
          quantile_at(0.9),
          quantile_at(0.95),
          quantile_at(0.99),
          quantile_at(0.999),
          ordered.back().first};
}

Summary summarize(std::vector<double> values) {
  if (values.empty()) return {};
  const auto [min, max] = std::ranges::minmax(values);
  return {.count = values.size(),
          .mean = mean(values),
          .stddev = std::sqrt(variance(values)),
          .min = min,
          .median = quantile(values, 0.5),
          .p90 = quantile(values, 0.9),
          .p95 = quantile(values, 0.95),
          .p99 = quantile(values, 0.99),
          .p999 = quantile(values, 0.999),
          .max = max};
}

}  // namespace ortprof
