#include "ortprof/analysis/figures/latency.hpp"

#include <algorithm>

#include "ortprof/stats/round_step.hpp"
#include "ortprof/stats/summary.hpp"

namespace ortprof {
namespace {

/// A few very slow runs must not squeeze all others into one bin.
double upper_edge(const Summary& latency) {
  return std::min(latency.max,
                  std::max(latency.p95 + 2 * (latency.p95 - latency.min), latency.median * 1.05));
}

}  // namespace

std::vector<Stretch> latency_series(const Profile& profile, size_t most) {
  const std::vector<const Run*> runs = timed_runs(profile);
  const size_t count = runs.size();
  const size_t length = (count + most - 1) / most;
  std::vector<Stretch> series;
  std::vector<double> latencies;
  for (uint32_t next = 0; next < count; latencies.clear()) {
    const uint32_t first = next;
    const RunRole role = runs[first]->role;
    for (; next < count && latencies.size() < length && runs[next]->role == role; ++next)
      latencies.push_back(runs[next]->duration_us);
    const auto [min, max] = std::ranges::minmax(latencies);
    series.push_back({first, next - first, role, min, quantile(latencies, 0.5), max});
  }
  return series;
}

std::vector<Histogram> latency_histograms(std::span<const Report> reports) {
  double low = HUGE_VAL;
  double high = -HUGE_VAL;
  double bins = 0;
  double resolution_us = 0.001;
  for (const Report& report : reports) {
    low = std::min(low, report.latency_us.min);
    high = std::max(high, upper_edge(report.latency_us));
    bins += std::clamp(4 * std::sqrt(report.latency_us.count), 20.0, 90.0);
    // ORT's profiler counts whole microseconds, and finer bins would show gaps that mean nothing.
    if (report.measured() == nullptr) resolution_us = 1;
  }
  const double width = round_step(std::max({(high - low) / bins, high / 2000, resolution_us}));
  const double first = std::floor(low / width);
  const auto bin_of = [&](double us) { return std::floor(us / width) - first; };
  std::vector<Histogram> histograms;
  for (const Report& report : reports) {
    Histogram& histogram = histograms.emplace_back(first * width, width);
    histogram.counts.resize(static_cast<size_t>(bin_of(high)) + 1);
    for (const double us : counted_latencies(*report.profile))
      ++(bin_of(us) > bin_of(high) ? histogram.beyond : histogram.counts[static_cast<size_t>(bin_of(us))]);
  }
  return histograms;
}

}  // namespace ortprof
