#include <fmt/format.h>

#include <algorithm>

#include "ortprof/base/units.hpp"
#include "ortprof/output/document/documents.hpp"
#include "ortprof/output/wording.hpp"

namespace ortprof {

namespace {

std::string costliest(const Report& report) {
  const std::vector<Row>& rows = report.grouping.rows;
  const auto row = std::ranges::max_element(rows, {}, &Row::share);
  return row == rows.end() ? "" : fmt::format("{} {}", row->keys.front(), format_share(row->share));
}

}  // namespace

Table points_table(const Sweep& sweep) {
  if (sweep.points.front().report.generation) return generations_table(sweep);
  Table table{{{"Median"},
               {"p99", false, 1},
               {"Runs/s"},
               {"Items/s"},
               {"Memory", false, 2},
               {"At", true},
               {"Costliest", true, 3}}};
  const double most = sweep.throughput(sweep.most_productive());
  for (const Sweep::Point& point : sweep.points) {
    const Report& report = point.report;
    const std::optional<double> items = point.items_per_second();
    table.lines.push_back(
        {{format_time(report.latency_us.median),
          reliable_percentiles(report.latency_us).size() > 1 ? format_time(report.latency_us.p99) : "",
          format_count(report.runs_per_second.value_or(0)), items ? format_count(*items) : "",
          format_bytes(static_cast<double>(report.memory.peak_bytes)), point.label, costliest(report)},
         most > 0 ? sweep.throughput(point) / most : 0});
  }
  for (size_t column = table.columns.size(); column-- > 0;) {
    if (std::ranges::any_of(table.lines,
                            [&](const Table::Line& line) { return !line.cells[column].empty(); }))
      continue;
    table.columns.erase(table.columns.begin() + static_cast<ptrdiff_t>(column));
    for (Table::Line& line : table.lines)
      line.cells.erase(line.cells.begin() + static_cast<ptrdiff_t>(column));
  }
  table.caption = fmt::format("Bars show throughput. It is highest at {}, and latency is lowest at {}.",
                              sweep.most_productive().label, sweep.quickest().label);
  return table;
}

Facts describe_sweep(const Sweep& sweep) { return {{"Runtime", describe_settings(sweep)}}; }

Document to_document(const Sweep& sweep) {
  Document document{sweep.points.front().report.subject(), {describe_sweep(sweep), points_table(sweep)}};
  Facts failures;
  for (const Sweep::Failure& failure : sweep.failures)
    failures.push_back({"Failed", failure.label, Tone::kBad});
  if (!failures.empty()) document.blocks.emplace_back(std::move(failures));
  add_findings(sweep.findings(), document);
  return document;
}

}  // namespace ortprof
