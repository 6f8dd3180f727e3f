#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

#include "ortprof/analysis/columns.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/base/units.hpp"
#include "ortprof/output/document/documents.hpp"
#include "ortprof/output/wording.hpp"

namespace ortprof {
namespace {

constexpr size_t kCostliestNodes = 5;
constexpr size_t kSlowestSamples = 3;

std::string format_cell(const Column& column, const Row& row) {
  const std::optional<double> value = column.value(row);
  const bool is_sum = row.keys.empty();
  if (column.unit == Column::kShare) return format_share(value.value_or(std::isnan(row.share) ? NAN : 0));
  if (!value || (is_sum && column.add == nullptr)) return "";
  if (column.unit == Column::kTime) return format_time(*value);
  if (column.unit == Column::kBytes) return *value > 0 ? format_bytes(*value) : "";
  if (column.unit == Column::kSpread) return "± " + format_time(*value);
  return *value > 0 || column.add == nullptr ? format_count(*value) : "";
}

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
    if (view_.splits_runs()) return table_;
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
    const TableKind kind{
        .view = view_, .has_device = totals_.device_us.has_value(), .is_complete = has_medians_};
    std::map<int, const Column*> shown;
    for (const Column& figure : columns()) {
      // A short table leaves out a count that is 1 throughout.
      const auto says_something = [&](const Row& row) {
        return figure.value(row) && (has_medians_ || figure.unit != Column::kCount || figure.value(row) != 1);
      };
      const bool is_needed = figure.heading(kind).dispensable == 0 || (has_medians_ && figure.value({})) ||
                             std::ranges::any_of(rows, says_something);
      if (figure.heading(kind).text != nullptr && is_needed) shown[figure.heading(kind).place] = &figure;
    }
    for (const auto& [place, figure] : shown)
      column({figure->heading(kind).text, false, figure->heading(kind).dispensable},
             [figure](const Row& row) { return format_cell(*figure, row); });
    if (std::ranges::none_of(rows, [](const Row& row) { return row.bound.has_value(); })) return;
    column({"Of its limit"}, [](const Row& row) {
      return row.bound ? fmt::format("{:.0f}% {:<8}", 100 * row.bound->efficiency, to_string(row.bound->kind))
                       : "";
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
      const char* header =
          std::array{"Operator", "Node", "Provider", "Shapes", "Module",
                     "Kernel",   "Run",  "Session",  "Phase",  "Sample"}[static_cast<size_t>(key)];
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

void add_figures(const Report& report, Facts facts, Document& document) {
  for (const auto describe : {describe_latency, describe_method})
    std::ranges::move(describe(report), std::back_inserter(facts));
  document.blocks.emplace_back(std::move(facts));
  const Profile& profile = *report.profile;
  const bool lists_samples = report.view.by == std::vector{Key::kSample} && !report.samples.empty();
  if (lists_samples) {
    document.blocks.emplace_back(samples_table(report, report.view));
  } else if (report.grouping.totals.runs > 0) {
    Table table = TableMaker(report, report.grouping.totals, report.view, true)
                      .make_with_totals(shorten(profile, report.grouping, report.view), report.grouping);
    // The runs of a replay are not the program's, so it says nothing where a pause fell in them.
    if (!profile.is_recorded()) table.caption = describe_slow_calls(report);
    document.blocks.emplace_back(std::move(table));
  }
  if (report.measured() != nullptr && !report.view.has(Key::kNode) && !report.node_rows.empty()) {
    const size_t count = (report.measured()->peaks ? 3 : 1) * kCostliestNodes;
    const View by_node{.by = {Key::kNode},
                       .top = report.view.top > 0 ? std::min(report.view.top, count) : count,
                       .filter = report.view.filter};
    const Shortened costliest = shorten(profile, {report.node_rows, report.node_totals}, by_node);
    if (!costliest.rows.empty())
      document.blocks.insert(document.blocks.end(),
                             {Heading{"Costliest nodes"},
                              TableMaker(report, report.node_totals, by_node, false).make(costliest)});
  }
  if (!lists_samples && !report.samples.empty() && !profile.is_recorded() && !profile.has_steps())
    document.add({Heading{"Slowest samples"}, samples_table(report, at_most(kSlowestSamples, {}))});
  const bool asks_for_memory = report.view.sort == SortOrder::kMemory;
  if (asks_for_memory || !(profile.is_recorded() || profile.has_steps()))
    document.add(describe_live_memory(report, !asks_for_memory));
}

void add_facts(Facts facts, Document& document) {
  if (!facts.empty()) document.blocks.emplace_back(std::move(facts));
}

}  // namespace

Document to_document(const Report& report) {
  Document document{report.subject()};
  const bool is_program = report.profile->program.has_value();
  if (is_program) {
    document.add({describe_program(report)});
    if (!report.sessions.empty()) document.add({program_table(report)});
  } else if (report.generation) {
    Facts facts = describe_setup(report);
    std::ranges::move(describe_generation(report), std::back_inserter(facts));
    if (report.parts.empty())
      add_figures(report, std::move(facts), document);
    else
      document.add({std::move(facts), parts_table(report)});
  } else if (report.parts.empty()) {
    add_figures(report, describe_setup(report), document);
  } else {
    add_facts(describe_setup(report), document);
    document.blocks.emplace_back(parts_table(report));
  }
  const bool has_sessions = (report.sessions.size() > 1 && !report.generation) || is_program;
  for (std::string_view last_session; const Report& part : report.parts) {
    const std::string_view session = part.sessions.front().name;
    document.blocks.emplace_back(Heading{part.part_name});
    add_figures(
        part,
        has_sessions && std::exchange(last_session, session) != session ? describe_setup(part) : Facts(),
        document);
    if (has_sessions && !is_program) add_facts(describe_statistics(part), document);
  }
  if (!is_program && !report.generation) add_facts(describe_statistics(report), document);
  add_findings(report.findings, document);
  add_facts(describe_ruled_out(report.ruled_out), document);
  return document;
}

}  // namespace ortprof
