#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "ortprof/base/text.hpp"
#include "ortprof/base/units.hpp"
#include "ortprof/output/document/documents.hpp"
#include "ortprof/output/wording.hpp"

namespace ortprof {
namespace {

constexpr size_t kCostliestNodes = 5;

std::string rate(std::optional<double> value) { return value ? format_count(*value) : ""; }

std::string describe_sources(const Origin& origin) {
  if (origin.mapping == Mapping::kInserted) return "(added by ORT)";
  return (origin.mapping == Mapping::kGroup ? "among " : "") + list_of(origin.source_nodes, 2);
}

class TableMaker {
 public:
  TableMaker(const Report& report, const Totals& totals, const View& view, bool has_medians)
      : profile_(*report.profile), view_(view), totals_(totals), has_medians_(has_medians) {}

  Table make(const Shortened& shown) {
    choose_numbers(shown.rows);
    choose_names(shown.rows);
    for (const Row& row : shown.rows) add_line(row, "");
    return table_;
  }

  Table make_with_totals(const Shortened& shown, const Grouping& grouping) {
    make(shown);
    for (const auto& [name, row] : sum_rows(shown, totals_, view_)) add_line(row, name, Tone::kQuiet);
    add_line(total_row(grouping, view_), "total", Tone::kStrong);
    table_.lines.back().bar.reset();
    return table_;
  }

 private:
  using Cell = std::function<std::string(const Row&)>;

  void column(Table::Column header, Cell cell) {
    table_.columns.push_back(std::move(header));
    cells_.push_back(std::move(cell));
  }

  static bool is_real(const Row& row) { return !row.keys.empty(); }

  void choose_numbers(const std::vector<Row>& rows) {
    const bool by_node = view_.has(Key::kNode);
    const auto any = [&](const auto& has) { return std::ranges::any_of(rows, has); };
    if (totals_.device_us)
      column({"Device"}, [](const Row& row) { return row.device_us ? format_time(*row.device_us) : ""; });
    if (!view_.has(Key::kKernel))
      column({totals_.device_us ? "Host" : "Self time"},
             [](const Row& row) { return format_time(row.typical_us); });
    column({"Share"}, [this](const Row& row) { return format_share(totals_.share_of(row)); });
    if (has_medians_)
      column({"Sum", false, 3}, [](const Row& row) { return format_share(row.running_share); });
    if (!by_node)
      column({"Nodes", false, 2},
             [](const Row& row) { return row.nodes > 0 ? format_count(row.nodes) : ""; });
    if (has_medians_ || any([](const Row& row) { return row.calls_per_run != 1; })) {
      column({"Calls", false, by_node ? 4 : 1},
             [](const Row& row) { return row.calls_per_run > 0 ? format_count(row.calls_per_run) : ""; });
    }
    if (view_.has(Key::kRun)) {
      column({"Latency", false, 1}, [this](const Row& row) {
        return is_real(row) ? format_time(profile_.runs[row.run].duration_us) : "";
      });
    } else if (by_node && has_medians_ && !view_.has(Key::kKernel)) {
      column({"Median", false, 5},
             [](const Row& row) { return is_real(row) ? format_time(row.median_us) : ""; });
      column({"Spread", false, 6},
             [](const Row& row) { return is_real(row) ? "± " + format_time(row.stddev_us) : ""; });
    }
    const bool has_bounds = any([](const Row& row) { return row.bound.has_value(); });
    if (by_node && any([](const Row& row) { return row.flops.has_value(); }))
      column({"GFLOP/s", false, has_bounds ? 2 : 7}, [](const Row& row) { return rate(row.gflops_per_s()); });
    if (by_node && any([](const Row& row) { return row.bytes.has_value(); }))
      column({"GB/s", false, 8}, [](const Row& row) { return rate(row.gb_per_s()); });
    if (!has_bounds) return;
    column({"Of its limit"}, [](const Row& row) {
      return row.bound ? fmt::format("{:.0f}% {:<8}", 100 * row.bound->efficiency, row.bound->kind) : "";
    });
  }

  void choose_names(const std::vector<Row>& rows) {
    const auto of_node = [this](const auto& text) -> Cell {
      return [this, text](const Row& row) { return row.node != kNone ? text(profile_.nodes[row.node]) : ""; };
    };
    first_name_ = table_.columns.size();
    if (view_.has(Key::kNode) && !view_.has(Key::kOp))
      column({"Operator", true, 1}, of_node([](const Node& node) { return node.op; }));
    for (size_t at = 0; at < view_.by.size(); ++at) {
      const Key key = view_.by[at];
      const char* header = std::array{
          "Operator", "Node", "Provider", "Shapes", "Module", "Kernel", "Run"}[static_cast<size_t>(key)];
      if (at == 0) first_name_ = table_.columns.size();
      column({header, true}, [this, key, at](const Row& row) -> std::string {
        if (!is_real(row)) return "";
        return key == Key::kNode && row.node != kNone ? after_parents(profile_, row.node, row.keys[at])
                                                      : row.keys[at];
      });
    }
    const auto was_changed = [&](const Row& row) {
      const Node& node = profile_.nodes[row.node];
      return node.origin.mapping != Mapping::kUnknown && node.origin.source_nodes != std::vector{node.name};
    };
    if (!view_.has(Key::kNode) || view_.has(Key::kKernel) || std::ranges::none_of(rows, was_changed)) return;
    column({"In your model", true, 1}, of_node([](const Node& node) {
             return node.origin.source_nodes == std::vector{node.name} ? "" : describe_sources(node.origin);
           }));
  }

  void add_line(const Row& row, const std::string& label, Tone tone = Tone::kPlain) {
    Table::Line& line = table_.lines.emplace_back(Table::Line{.bar = totals_.share_of(row), .tone = tone});
    for (const Cell& cell : cells_) line.cells.push_back(cell(row));
    if (!label.empty()) line.cells[first_name_] = label;
  }

  const Profile& profile_;
  const View& view_;
  const Totals& totals_;
  bool has_medians_;
  Table table_;
  std::vector<Cell> cells_;
  size_t first_name_ = 0;
};

}  // namespace

Document to_document(const Report& report) {
  Document document{report.subject(), {describe(report)}};
  const Profile& profile = *report.profile;
  if (report.grouping.totals.runs > 0) {
    Table table = TableMaker(report, report.grouping.totals, report.view, true)
                      .make_with_totals(shorten(profile, report.grouping, report.view), report.grouping);
    table.caption = describe_slow_calls(report);
    document.blocks.emplace_back(std::move(table));
  }
  if (profile.measurement && !report.view.has(Key::kNode) && !report.node_rows.empty()) {
    const size_t count = (profile.measurement->peaks ? 3 : 1) * kCostliestNodes;
    const View by_node{.by = {Key::kNode},
                       .top = report.view.top > 0 ? std::min(report.view.top, count) : count,
                       .filter = report.view.filter};
    const Shortened costliest = shorten(profile, {report.node_rows, report.node_totals}, by_node);
    if (!costliest.rows.empty())
      document.blocks.insert(document.blocks.end(),
                             {Heading{"Costliest nodes"},
                              TableMaker(report, report.node_totals, by_node, false).make(costliest)});
  }
  if (Facts statistics = describe_statistics(report); !statistics.empty())
    document.blocks.emplace_back(std::move(statistics));
  add_findings(report.findings, document);
  return document;
}

}  // namespace ortprof
