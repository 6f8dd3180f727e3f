#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "ortprof/analysis/figures/sweep_curves.hpp"
#include "ortprof/base/units.hpp"
#include "ortprof/output/chart/charts.hpp"
#include "ortprof/output/chart/sheet.hpp"
#include "ortprof/output/wording.hpp"

namespace ortprof {
namespace {

constexpr double kHeight = 260, kGap = 36, kInset = 26;
constexpr double kPanelWidth = (Sheet::kWidth - 2 * Sheet::kMargin - kGap) / 2;
using Figure = double SweepCurves::Point::*;

Colour colour_of(size_t curve) { return palette::kSeries[curve % palette::kSeries.size()]; }

double largest(const SweepCurves& sweep, Figure figure) {
  double most = 0;
  for (const SweepCurves::Curve& curve : sweep.curves) {
    for (const SweepCurves::Point& point : curve.points) most = std::max(most, point.*figure);
  }
  return most;
}

/// A figure against size, on an axis from zero to past `most`.
class Plot {
 public:
  Plot(Sheet& sheet, const SweepCurves& sweep, double left, const std::string& title, double most,
       double unit)
      : sheet_(sheet), sweep_(sweep), top_(sheet.y + 44), right_(left + kPanelWidth) {
    Ticks ticks(0, most / unit, 6);
    ticks.values.push_back(ticks.values.back() + ticks.step);
    ceiling_ = ticks.values.back() * unit;
    double widest = 0;
    for (const double value : ticks.values)
      widest = std::max(widest, sheet.font.width(ticks.text(value), Sheet::kSmallSize));
    left_ = left + widest + 8;
    sheet.label({left, top_ - 22}, Sheet::kLeft, title, Sheet::kTextSize, palette::kInk);
    for (const double value : ticks.values) {
      const double y = std::round(y_of(value * unit));
      sheet.add(Stroke{{{left_, y}, {right_, y}}, 1, value == 0 ? palette::kRule : palette::kGrid});
      sheet.label({left_ - 8, y}, Sheet::kRight, ticks.text(value), Sheet::kSmallSize, palette::kQuiet);
    }
    label_sizes();
  }

  void draw(Figure figure, bool with_range) {
    for (size_t number = 0; const SweepCurves::Curve& curve : sweep_.curves) {
      Stroke line{{}, 2, colour_of(number++)};
      for (const SweepCurves::Point& point : curve.points) {
        const double x = x_of(point.position);
        line.points.push_back({x, y_of(point.*figure)});
        if (with_range)
          sheet_.add(Stroke{{{x, y_of(point.low_us)}, {x, y_of(point.high_us)}}, 1, line.colour});
        sheet_.add(Dot{line.points.back(), 3.5, line.colour});
      }
      sheet_.add(std::move(line));
    }
  }

 private:
  double x_of(double position) const { return std::lerp(left_ + kInset, right_ - kInset, position); }
  double y_of(double value) const { return top_ + kHeight * (1 - value / ceiling_); }

  void label_sizes() {
    std::map<double, std::string> sizes;
    for (const SweepCurves::Point& point : sweep_.curves.front().points)
      sizes[x_of(point.position)] = point.size;
    const double y = top_ + kHeight;
    for (double free_from = 0; const auto& [x, size] : sizes) {
      const std::string text = sheet_.font.fit(size, Sheet::kSmallSize, 2 * (kInset + kGap / 2));
      const double half = sheet_.font.width(text, Sheet::kSmallSize) / 2;
      sheet_.add(Stroke{{{x, y}, {x, y + 4}}, 1, palette::kRule});
      if (x - half < free_from) continue;
      sheet_.label({x, y + 15}, Sheet::kCentre, text, Sheet::kSmallSize, palette::kQuiet);
      free_from = x + half + 8;
    }
    sheet_.label({(left_ + right_) / 2, y + 35}, Sheet::kCentre,
                 sheet_.font.fit(sweep_.axis, Sheet::kTextSize, right_ - left_), Sheet::kTextSize,
                 palette::kInk);
  }

  Sheet& sheet_;
  const SweepCurves& sweep_;
  double top_, right_, left_, ceiling_;
};

}  // namespace

Drawing draw_curves(const SweepCurves& curves, const std::string& subject, const std::string& settings,
                    const std::string& whiskers) {
  Sheet sheet(fmt::format("{}: {} against {}", subject, curves.latency, curves.varied));
  sheet.paragraph(settings, Sheet::kTextSize, palette::kQuiet);
  std::vector<Sheet::Swatch> swatches;
  for (const SweepCurves::Curve& curve : curves.curves) {
    if (!curve.label.empty()) swatches.push_back({curve.label, colour_of(swatches.size())});
  }
  sheet.legend(swatches);

  const double slowest_us = largest(curves, &SweepCurves::Point::high_us);
  const TimeUnit unit = time_unit_for(slowest_us);
  Plot(sheet, curves, Sheet::kMargin, fmt::format("Median {} ({})", curves.latency, unit.symbol), slowest_us,
       unit.microseconds)
      .draw(&SweepCurves::Point::median_us, true);
  Plot(sheet, curves, Sheet::kMargin + kPanelWidth + kGap,
       fmt::format("Throughput ({})", curves.throughput_unit),
       largest(curves, &SweepCurves::Point::throughput), 1)
      .draw(&SweepCurves::Point::throughput, false);
  sheet.y += kHeight + 94;
  sheet.paragraph("Whiskers reach from " + whiskers + ".", Sheet::kSmallSize, palette::kQuiet);
  return sheet.finish();
}

Drawing draw_chart(const Sweep& sweep) {
  return draw_curves(sweep_curves(sweep), sweep.points.front().report.subject(), describe_settings(sweep),
                     "the fastest run to the 90th percentile");
}

}  // namespace ortprof
