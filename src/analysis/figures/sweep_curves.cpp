#include "ortprof/analysis/figures/sweep_curves.hpp"

#include <algorithm>
#include <cmath>

#include "ortprof/base/text.hpp"

namespace ortprof {
namespace {

/// The parts of "batch=4 sequence=16".
struct Label {
  std::string others, name, size;

  explicit Label(const std::string& text) {
    const size_t equals = text.rfind('=');
    const size_t space = text.rfind(' ', equals);
    others = text.substr(0, space == text.npos ? 0 : space);
    name = text.substr(space + 1, equals - space - 1);
    size = text.substr(equals + 1);
  }

  double elements() const {
    double count = 1;
    for (const std::string& dim : split(size, 'x')) count *= parse_number<double>(dim).value_or(1);
    return count;
  }
};

}  // namespace

SweepCurves sweep_curves(const Sweep& sweep) {
  std::vector<double> sizes;
  sizes.reserve(sweep.points.size());
  for (const Sweep::Point& point : sweep.points) sizes.push_back(Label(point.label).elements());
  const auto [least, most] = std::ranges::minmax(sizes);
  const bool is_logarithmic = least > 0 && most >= 16 * least;
  const auto place = [&](double size) { return is_logarithmic ? std::log(size / least) : size - least; };

  const std::string name = Label(sweep.points.front().label).name;
  SweepCurves result{is_one_of(name, {"threads", "concurrency"}) ? name : "size",
                     name + (is_logarithmic ? " (log scale)" : ""),
                     sweep.counts_items() ? "items/s" : "runs/s"};
  for (const Sweep::Point& point : sweep.points) {
    const Label label(point.label);
    const Summary& latency = point.report.latency_us;
    auto curve = std::ranges::find(result.curves, label.others, &SweepCurves::Curve::label);
    if (curve == result.curves.end()) curve = result.curves.insert(curve, {label.others});
    curve->points.push_back({label.size, most > least ? place(label.elements()) / place(most) : 0.5,
                             latency.median, latency.min, latency.p90, sweep.throughput(point)});
  }
  for (SweepCurves::Curve& curve : result.curves)
    std::ranges::stable_sort(curve.points, {}, &SweepCurves::Point::position);
  return result;
}

}  // namespace ortprof
