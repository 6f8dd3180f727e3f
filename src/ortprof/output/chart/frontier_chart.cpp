#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "ortprof/output/chart/charts.hpp"
#include "ortprof/output/chart/sheet.hpp"
#include "ortprof/output/wording.hpp"

namespace ortprof {
namespace {

constexpr double kHeight = 300, kLeft = Sheet::kMargin + 40, kRight = Sheet::kWidth - Sheet::kMargin - 20;

void plot(Sheet& sheet, const Optimization& optimization) {
  const double scale = optimization.has_own_metric ? 1 : 100;
  double fastest = 1, worst = optimization.max_error.value_or(kOutputTolerance);
  for (const Candidate& candidate : optimization.candidates) {
    fastest = std::max(fastest, candidate.speedup.value_or(Ratio()).value);
    if (candidate.is_on_frontier) worst = std::max(worst, candidate.shown_error().value_or(0));
  }
  // One wildly wrong candidate must not squeeze the others into a corner.
  if (optimization.max_error > 0) worst = std::min(worst, 8 * *optimization.max_error);
  Ticks errors(0, std::max(scale * worst, 1e-6), 8), speedups(0, fastest, 6);
  for (Ticks* ticks : {&errors, &speedups}) ticks->values.push_back(ticks->values.back() + ticks->step);

  sheet.legend(std::array<Sheet::Swatch, 3>{
      {{"the best", palette::kGreen}, {"on the frontier", palette::kBlue}, {"others", palette::kGrey}}});
  const double top = sheet.y + 40, bottom = top + kHeight;
  const auto place = [&](double error, double speedup) {
    return Point{std::lerp(kLeft, kRight, std::min(scale * error / errors.values.back(), 1.0)),
                 std::lerp(bottom, top, speedup / speedups.values.back())};
  };
  sheet.label({Sheet::kMargin, top - 22}, Sheet::kLeft, "Speed-up", Sheet::kTextSize, palette::kInk);
  for (const double speedup : speedups.values) {
    const double y = std::round(place(0, speedup).y);
    sheet.add(Stroke{{{kLeft, y}, {kRight, y}}, 1, speedup == 0 ? palette::kRule : palette::kGrid});
    sheet.label({kLeft - 10, y}, Sheet::kRight, speedups.text(speedup), Sheet::kSmallSize, palette::kQuiet);
  }
  for (const double error : errors.values)
    sheet.label({place(error / scale, 0).x, bottom + 15}, Sheet::kCentre, errors.text(error),
                Sheet::kSmallSize, palette::kQuiet);
  sheet.label({(kLeft + kRight) / 2, bottom + 35}, Sheet::kCentre,
              optimization.has_own_metric ? "Your metric" : "Error of the outputs (%)", Sheet::kTextSize,
              palette::kInk);
  if (optimization.max_error) {
    const double x = place(*optimization.max_error, 0).x;
    sheet.add(Stroke{{{x, top}, {x, bottom}}, 1, palette::kRed});
    sheet.label({x + 6, bottom - 12}, Sheet::kLeft, "the limit", Sheet::kSmallSize, palette::kRed);
  }

  Stroke frontier{{place(0, 1)}, 2, palette::kBlue};
  std::vector<Dot> dots{{place(0, 1), 4, palette::kBlue}};
  for (const Candidate& candidate : optimization.candidates) {
    if (!candidate.speedup || scale * candidate.shown_error().value_or(0) > errors.values.back()) continue;
    const Point at = place(candidate.shown_error().value_or(0), candidate.speedup->value);
    const bool is_best = candidate.status == CandidateStatus::kBest;
    dots.push_back({at, is_best ? 6.0 : 4.0,
                    is_best                    ? palette::kGreen
                    : candidate.is_on_frontier ? palette::kBlue
                                               : palette::kGrey});
    if (candidate.is_on_frontier)
      frontier.points.insert(frontier.points.end(), {{at.x, frontier.points.back().y}, at});
    if (is_best)
      sheet.label({at.x - 4, at.y - 14}, Sheet::kRight, fmt::format("{:.2f}×", candidate.speedup->value),
                  Sheet::kTextSize, palette::kGreen);
  }
  frontier.points.push_back({kRight, frontier.points.back().y});
  sheet.add(std::move(frontier));
  for (const Dot& dot : dots) sheet.add(dot);
  sheet.y = bottom + 50;
}

}  // namespace

Drawing draw_chart(const Optimization& optimization) {
  Sheet sheet(optimization.title + ": speed against error");
  sheet.paragraph(optimization.sentence, Sheet::kTextSize, palette::kInk);
  if (optimization.best) sheet.paragraph(optimization.best->recipe, Sheet::kTextSize, palette::kQuiet);
  plot(sheet, optimization);
  return sheet.finish();
}

}  // namespace ortprof
