#include "ortprof/measure/sweep_points.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "ortprof/base/fail.hpp"
#include "ortprof/profile/tensor_shape.hpp"

namespace ortprof {
namespace {

constexpr size_t kMaxSweepPoints = 256;

std::vector<SweepPoint> step_through_shapes(const std::map<std::string, std::vector<Dims>>& shapes,
                                            const SweepPoint& base) {
  size_t steps = 1;
  for (const auto& [name, list] : shapes) steps = std::max(steps, list.size());
  std::vector<SweepPoint> points(steps, base);
  for (const auto& [name, list] : shapes) {
    if (list.size() != 1 && list.size() != steps)
      fail<UsageError>("--shape: give each input one shape, or all the same number.");
    for (size_t step = 0; step < steps; ++step) {
      points[step].request.shapes[name] = list[step % list.size()];
      if (list.size() > 1)
        points[step].coordinates.push_back(
            {name.empty() ? "input" : name, to_string(list[step]), element_count(list[step])});
    }
  }
  return points;
}

void check_count(size_t points) {
  if (points > kMaxSweepPoints) fail<UsageError>("a sweep has at most {} points.", kMaxSweepPoints);
}

/// Gives each point a copy for each of `values`.
void multiply(std::vector<SweepPoint>& points, const std::string& name, bool is_setting, const auto& values,
              const auto& apply) {
  if (values.empty()) return;
  check_count(points.size() * values.size());
  std::vector<SweepPoint> product;
  for (SweepPoint& point : points) {
    for (const auto& value : values) {
      // The last value takes the point itself, so that a single one copies no list of samples.
      SweepPoint& added = product.emplace_back(&value == &values.back() ? std::exchange(point, {}) : point);
      apply(added, value);
      if (values.size() > 1)
        added.coordinates.push_back({name, std::to_string(value), static_cast<double>(value), is_setting});
    }
  }
  points = std::move(product);
}

}  // namespace

std::vector<SweepPoint> sweep_points(const RunOptions& options) {
  const InputRequest base{.values = options.values,
                          .files = options.inputs,
                          .samples = options.samples.files(),
                          .seed = options.seed};

  // Sizes come last, since a chart's axis is the last that varies.
  std::vector<SweepPoint> settings{{{}, base, options}};
  multiply(settings, "threads", true, options.thread_counts,
           [](SweepPoint& point, int threads) { point.options.session.threads = threads; });
  multiply(settings, "concurrency", true, options.concurrencies,
           [](SweepPoint& point, int callers) { point.options.traffic.concurrency = callers; });
  std::vector<SweepPoint> points;
  for (const SweepPoint& setting : settings) {
    std::ranges::move(step_through_shapes(options.shapes, setting), std::back_inserter(points));
    check_count(points.size());
  }
  for (const auto& [name, sizes] : options.dims)
    multiply(points, name, false, sizes,
             [&](SweepPoint& point, int64_t size) { point.request.dims[name] = size; });
  multiply(points, "prompt", false, options.prompts,
           [](SweepPoint& point, int tokens) { point.options.prompt = tokens; });
  return points;
}

InputRequest single_input_request(const RunOptions& options) {
  std::vector<SweepPoint> points = sweep_points(options);
  if (points.size() > 1 || !options.thread_counts.empty() || !options.concurrencies.empty() ||
      !options.prompts.empty())
    fail<UsageError>("only run sweeps over a list of sizes or settings. Give one value.");
  return std::move(points.front().request);
}

}  // namespace ortprof
