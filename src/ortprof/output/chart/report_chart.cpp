#include <fmt/format.h>

#include <cmath>
#include <ranges>

#include "ortprof/base/text.hpp"
#include "ortprof/base/units.hpp"
#include "ortprof/output/chart/bars.hpp"
#include "ortprof/output/chart/charts.hpp"
#include "ortprof/output/wording.hpp"

namespace ortprof {
namespace {

void draw_rows(Sheet& sheet, const Report& report) {
  const Totals& totals = report.grouping.totals;
  const View view = at_most(kMostChartRows, report.view);
  const bool by_run = view.has(Key::kRun);
  const std::string per_run = by_run ? "" : " per run";
  std::vector<RowLabel> labels;
  BarPanel device{"Device time" + per_run, BarPanel::kTime, 2};
  BarPanel host{(totals.device_us ? "Host time" : "Self time") + per_run, BarPanel::kTime,
                totals.device_us ? 1.4 : 2};
  BarPanel calls{"Calls" + per_run, BarPanel::kCount};
  const auto add = [&](const Row& row, const std::string& name, bool is_sum) {
    const auto bar = [&](double value, Colour colour, const std::string& text) {
      return std::vector<Bar>{{value, is_sum ? palette::kGrey : colour, value > 0 ? text : ""}};
    };
    const auto with_share = [](double us, double share) {
      return format_time(us) + (std::isnan(share) ? "" : " · " + format_share(share));
    };
    const double device_us = row.device_us.value_or(0);
    labels.push_back({name, is_sum ? palette::kQuiet : palette::kInk});
    device.rows.push_back(bar(device_us, palette::kBlue, with_share(device_us, row.device_share)));
    host.rows.push_back(totals.device_us
                            ? bar(row.typical_us, palette::kSky, format_time(row.typical_us))
                            : bar(row.typical_us, palette::kBlue, with_share(row.typical_us, row.share)));
    calls.rows.push_back(bar(row.calls_per_run, palette::kOrange, format_count(row.calls_per_run)));
  };
  const Shortened shown = shorten(*report.profile, report.grouping, view);
  for (const Row& row : shown.rows) add(row, row_name(*report.profile, view, row), false);
  for (const auto& [name, row] : sum_rows(shown, totals, view)) add(row, name, true);
  if (view.has(Key::kKernel)) return draw_bars(sheet, labels, {device, calls});
  draw_bars(sheet, labels, totals.device_us ? std::vector{device, host, calls} : std::vector{host, calls});
  if (const std::string slow = describe_slow_calls(report); !slow.empty())
    sheet.paragraph(slow, Sheet::kSmallSize, palette::kQuiet);
}

/// For a measurement that timed no node.
void draw_times(Sheet& sheet, const Report& report) {
  const Summary& latency = report.latency_us;
  using Times = std::vector<std::pair<const char*, std::optional<double>>>;
  const Times times = latency.count > 0 ? Times{{"min", latency.min},
                                                {"median", latency.median},
                                                {"p90", latency.p90},
                                                {"p99", latency.p99}}
                                        : Times{{"load", report.startup.load_us},
                                                {"initialise", report.startup.init_us},
                                                {"first run", report.startup.first_run_us}};
  std::vector<RowLabel> labels;
  BarPanel panel{latency.count > 0 ? "Latency" : "Start"};
  for (const auto& [name, us] : times) {
    if (!us) continue;
    labels.push_back({name});
    panel.rows.push_back({{*us, palette::kBlue, format_time(*us)}});
  }
  draw_bars(sheet, labels, {panel});
}

}  // namespace

Drawing draw_chart(const Report& report) {
  if (const SweepCurves curves = sample_curves(report);
      report.view.by == std::vector{Key::kSample} && !curves.curves.empty())
    return draw_curves(curves, report.subject(), describe_settings(report),
                       "the fastest sample of a size to the slowest");
  const bool has_rows = report.grouping.totals.runs > 0;
  Sheet sheet(fmt::format("{}: {}", report.subject(),
                          has_rows ? "time by " + keys_name(report.view) : "no node was timed"));
  sheet.paragraph(describe_settings(report), Sheet::kTextSize, palette::kQuiet);
  if (report.generation) sheet.paragraph(describe_speed(*report.generation), Sheet::kTextSize, palette::kInk);
  if (report.runs.counted > 0 && report.parts.empty()) {
    sheet.paragraph(fmt::format("Median latency {} over {}{}", format_time(report.latency_us.median),
                                count_of(report.runs.counted, "run"),
                                report.measured() != nullptr ? "" : ", under ORT's profiler"),
                    Sheet::kTextSize, palette::kQuiet);
  }
  if (report.parts.empty() && !report.profile->program) (has_rows ? draw_rows : draw_times)(sheet, report);
  constexpr size_t kMostParts = 8;
  for (Report part : report.parts | std::views::take(kMostParts)) {
    sheet.paragraph(fmt::format("{}: median latency {} over {}", part.part_name,
                                format_time(part.latency_us.median), count_of(part.runs.counted, "run")),
                    Sheet::kTextSize, palette::kInk);
    part.view = at_most(kMostChartRows / std::min(report.parts.size(), kMostParts), part.view);
    (part.grouping.totals.runs > 0 ? draw_rows : draw_times)(sheet, part);
  }
  if (report.parts.size() > kMostParts)
    sheet.paragraph(rest_name(report.parts.size() - kMostParts), Sheet::kTextSize, palette::kQuiet);
  return sheet.finish();
}

}  // namespace ortprof
