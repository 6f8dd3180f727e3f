#include <fmt/format.h>

#include <algorithm>

#include "ortprof/base/units.hpp"
#include "ortprof/output/chart/bars.hpp"
#include "ortprof/output/chart/charts.hpp"
#include "ortprof/output/document/documents.hpp"
#include "ortprof/output/wording.hpp"

namespace ortprof {
namespace {

std::vector<Bar> paired_bars(const ChangedRow& row) {
  const auto bar = [&](double us, std::optional<Interval> interval, Colour colour,
                       ChangeStatus if_absent) -> Bar {
    if (row.status == if_absent) return {.text = "none"};
    if (interval) interval->low = std::max(0.0, interval->low);
    return {us, colour, format_time(us), interval};
  };
  return {bar(row.a_us, row.a_interval, palette::kBlue, ChangeStatus::kAdded),
          bar(row.b_us, row.b_interval, palette::kOrange, ChangeStatus::kRemoved)};
}

Bar change_bar(const ChangedRow& row) {
  const double change_us = row.b_us - row.a_us;
  const bool is_clear = row.status && row.status != ChangeStatus::kSame;
  const Colour colour = !is_clear ? palette::kGrey : change_us < 0 ? palette::kGreen : palette::kRed;
  return {change_us, colour, describe_change(row), row.change_interval};
}

void draw_rows(Sheet& sheet, const Comparison& comparison) {
  std::vector<RowLabel> labels;
  BarPanel sides{comparison.is_of_workloads() ? "Time per run"
                 : comparison.on_device       ? "Device time per run"
                                              : "Self time per run",
                 BarPanel::kTime, 3};
  BarPanel change{"Change, B less A", BarPanel::kTime, 2};
  const auto add = [&](const ChangedRow& row, RowLabel label) {
    labels.push_back(std::move(label));
    sides.rows.push_back(paired_bars(row));
    change.rows.push_back({change_bar(row)});
  };
  const auto [rows, hidden, rest] = shorten(comparison, at_most(kMostChartRows, comparison.view));
  for (const ChangedRow& row : rows) add(row, {describe_row(comparison, row)});
  if (hidden > 0) add(rest, {rest_name(hidden), palette::kQuiet});
  draw_bars(sheet, labels, {sides, change});
  sheet.paragraph("Whiskers are 95% intervals. A grey change, marked ~, may be noise.", Sheet::kSmallSize,
                  palette::kQuiet);
}

}  // namespace

Drawing draw_chart(const Comparison& comparison) {
  Sheet sheet(comparison.title() +
              (comparison.rows.empty() ? "" : ": time by " + keys_name(comparison.view)));
  sheet.paragraph(comparison.sentence, Sheet::kTextSize, palette::kInk);
  for (const Fact& cost : describe_costs(comparison))
    sheet.paragraph(cost.label + ": " + cost.text, Sheet::kTextSize,
                    cost.tone == Tone::kBad ? palette::kRed : palette::kInk);
  const std::array settings{describe_settings(comparison.sides[0]), describe_settings(comparison.sides[1])};
  sheet.paragraph(settings[0] == settings[1] ? settings[0] : "A: " + settings[0], Sheet::kTextSize,
                  palette::kQuiet);
  if (settings[0] != settings[1]) sheet.paragraph("B: " + settings[1], Sheet::kTextSize, palette::kQuiet);
  sheet.legend(std::array<Sheet::Swatch, 2>{
      {{"A: " + comparison.labels[0], palette::kBlue}, {"B: " + comparison.labels[1], palette::kOrange}}});
  if (comparison.rows.empty()) {
    const ChangedRow whole{.a_us = typical_us(comparison, 0), .b_us = typical_us(comparison, 1)};
    draw_bars(sheet, {{"whole run"}}, {{.title = "Latency", .rows = {paired_bars(whole)}}});
  } else {
    draw_rows(sheet, comparison);
  }
  return sheet.finish();
}

}  // namespace ortprof
