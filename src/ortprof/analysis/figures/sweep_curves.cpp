#include "ortprof/analysis/figures/sweep_curves.hpp"

#include <algorithm>
#include <cmath>

namespace ortprof {

SweepCurves sweep_curves(const Sweep& sweep) {
  std::vector<double> sizes;
  sizes.reserve(sweep.points.size());
  for (const Sweep::Point& point : sweep.points) sizes.push_back(point.coordinates.back().size);
  const auto [least, most] = std::ranges::minmax(sizes);
  const bool is_logarithmic = least > 0 && most >= 16 * least;
  const auto place = [&](double size) { return is_logarithmic ? std::log(size / least) : size - least; };

  const Coordinate& axis = sweep.points.front().coordinates.back();
  SweepCurves result{axis.is_setting ? axis.name : "size", axis.name + (is_logarithmic ? " (log scale)" : ""),
                     sweep.counts_items() ? "items/s" : "runs/s"};
  for (const Sweep::Point& point : sweep.points) {
    const Coordinate& last = point.coordinates.back();
    const std::string others = label_of(std::span(point.coordinates).first(point.coordinates.size() - 1));
    const Summary& latency = point.report.latency_us;
    auto curve = std::ranges::find(result.curves, others, &SweepCurves::Curve::label);
    if (curve == result.curves.end()) curve = result.curves.insert(curve, {others});
    curve->points.push_back({last.text, most > least ? place(last.size) / place(most) : 0.5, latency.median,
                             latency.min, latency.p90, sweep.throughput(point)});
  }
  for (SweepCurves::Curve& curve : result.curves)
    std::ranges::stable_sort(curve.points, {}, &SweepCurves::Point::position);
  return result;
}

}  // namespace ortprof
