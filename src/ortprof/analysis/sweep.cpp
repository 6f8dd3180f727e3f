#include "ortprof/analysis/sweep.hpp"

#include <algorithm>

namespace ortprof {

std::vector<Finding> Sweep::findings() const {
  std::vector<Finding> distinct;
  for (const Point& point : points) {
    for (Finding finding : point.report.findings) {
      finding.message.insert(0, "At " + point.label + ": ");
      if (std::ranges::count(distinct, finding.code, &Finding::code) == 0)
        distinct.push_back(std::move(finding));
    }
  }
  return distinct;
}

std::optional<double> Sweep::Point::items_per_second() const {
  if (report.generation) return report.generation->tokens_per_second;
  const std::optional<double> batch = report.profile->sessions.front().batch;
  return batch && report.runs_per_second ? std::optional(*batch * *report.runs_per_second) : std::nullopt;
}

bool Sweep::counts_items() const {
  return std::ranges::all_of(points, [](const Point& point) { return point.items_per_second().has_value(); });
}

double Sweep::throughput(const Point& point) const {
  return (counts_items() ? point.items_per_second() : point.report.runs_per_second).value_or(0);
}

const Sweep::Point& Sweep::quickest() const {
  return *std::ranges::min_element(points, {}, [](const Point& point) { return point.latency_us().median; });
}

const Sweep::Point& Sweep::most_productive() const {
  return *std::ranges::max_element(points, {}, [&](const Point& point) { return throughput(point); });
}

}  // namespace ortprof
