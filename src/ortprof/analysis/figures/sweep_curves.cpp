#include "ortprof/analysis/figures/sweep_curves.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "ortprof/base/units.hpp"
#include "ortprof/stats/summary.hpp"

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
  if (sweep.points.front().report.generation)
    std::tie(result.latency, result.throughput_unit) = std::pair("time to the first token", "tokens/s");
  for (const Sweep::Point& point : sweep.points) {
    const Coordinate& last = point.coordinates.back();
    const std::string others = label_of({point.coordinates.begin(), point.coordinates.end() - 1});
    const Summary& latency = point.latency_us();
    auto curve = std::ranges::find(result.curves, others, &SweepCurves::Curve::label);
    if (curve == result.curves.end()) curve = result.curves.insert(curve, {others});
    curve->points.push_back({last.text, most > least ? place(last.size) / place(most) : 0.5, latency.median,
                             latency.min, latency.p90, sweep.throughput(point)});
  }
  for (SweepCurves::Curve& curve : result.curves)
    std::ranges::stable_sort(curve.points, {}, &SweepCurves::Point::position);
  return result;
}

SweepCurves sample_curves(const Report& report) {
  std::map<double, std::vector<const Summary*>> by_size;
  for (const RunGroup& sample : report.samples) {
    const std::optional<GenerationStep>& step = report.profile->samples[sample.index].step;
    if (!step || step->phase == Phase::kDecode)
      by_size[step ? step->cache_length : sample.elements].push_back(&sample.latency_us);
  }
  if (by_size.size() < 2) return {};
  const double least = by_size.begin()->first;
  const double most = by_size.rbegin()->first;
  SweepCurves result{"input size", "elements in the inputs", "runs/s", {{}}};
  if (report.profile->has_steps())
    result = {"the cache's length", "tokens in the cache", "tokens/s", {{}}, "time of a token"};
  for (const auto& [size, latencies] : by_size) {
    std::vector<double> medians_us;
    for (const Summary* latency : latencies) medians_us.push_back(latency->median);
    const Summary across = summarize(std::move(medians_us));
    result.curves.front().points.push_back({format_count(size), (size - least) / (most - least),
                                            across.median, across.min, across.max,
                                            across.median > 0 ? 1e6 / across.median : 0});
  }
  return result;
}

}  // namespace ortprof
