#include <algorithm>
#include <ranges>
#include <utility>

#include "ortprof/analysis/columns.hpp"
#include "ortprof/analysis/figures/breakdown.hpp"
#include "ortprof/base/interner.hpp"
#include "ortprof/output/html/page_data.hpp"
#include "ortprof/output/wording.hpp"
#include "ortprof/profile/provider.hpp"
#include "ortprof/profile/tensor_shape.hpp"

namespace ortprof {
namespace {

using ShapeUses = std::vector<std::vector<ShapeUse>>;

/// A column that no row has is left out.
JsonObject& add_figures(JsonObject& table, const std::vector<Row>& rows, bool has_medians = false) {
  const View view;
  const TableKind kind{.view = view, .has_work = true, .is_complete = has_medians};
  for (const Column& column : columns()) {
    const bool has_values = column.value({}) || std::ranges::any_of(rows, [&](const Row& row) {
                              return column.value(row).has_value();
                            });
    if (!column.page_name.empty() && has_values && column.is_in_data(kind))
      table.column(column.page_name, rows, column.value);
  }
  return table;
}

PageJson shapes_data(const Report& report, const ShapeUses& by_node) {
  const auto uses = by_node | std::views::join;
  Interner<uint32_t> used;
  JsonObject shapes;
  uint32_t first = 0;
  shapes.column("first", by_node, [&](const auto& own) { return std::exchange(first, first + own.size()); });
  shapes.column("shape", uses, [&](const ShapeUse& use) { return used(use.shapes); });
  shapes.column("calls", uses, &ShapeUse::calls_per_run).column("self", uses, &ShapeUse::self_us);
  shapes.column("texts", std::views::iota(0U, static_cast<uint32_t>(used.size())), [&](uint32_t at) {
    return used[at] == kNone ? "(other shapes)" : to_string(report.profile->shapes[used[at]]);
  });
  return shapes.finish();
}

/// With a row for each of the profile's nodes, in their order, so that an index names a node everywhere.
PageJson nodes_data(const Report& report, const Breakdown& breakdown) {
  const Profile& profile = *report.profile;
  const std::vector<Row>& rows = breakdown.nodes;

  JsonObject nodes;
  nodes.column("name", profile.nodes, &Node::name).column("op", profile.nodes, &Node::op);
  nodes.column("provider", profile.nodes,
               [](const Node& node) { return short_provider_name(node.provider); });
  nodes.column("parent", profile.nodes, &Node::parent);
  add_figures(nodes, rows, true);
  nodes.set("shapes", shapes_data(report, breakdown.shapes));
  if (report.measured() == nullptr && !report.mapped_share) return nodes.finish();

  nodes.column("mapping", profile.nodes,
               [](const Node& node) { return static_cast<uint32_t>(node.origin.mapping); });
  nodes.column("sources", profile.nodes, [](const Node& node) { return node.origin.source_nodes; });
  nodes.column("producers", profile.nodes, [](const Node& node) { return node.origin.producers; });

  nodes.column("intensity", rows,
               [](const Row& row) { return row.flops.value_or(NAN) / row.bytes.value_or(NAN); });
  nodes.column("bound", rows, [](const Row& row) { return row.bound ? to_string(row.bound->kind) : ""; });
  nodes.column("efficiency", rows, [](const Row& row) { return row.bound ? row.bound->efficiency : NAN; });
  return nodes.finish();
}

PageJson sums_data(const Totals& totals, const View& view, const Shortened& shown) {
  std::vector<Row> rows;
  std::vector<std::string> names;
  for (SumRow& sum : sum_rows(shown, totals, view)) {
    rows.push_back(std::move(sum.row));
    names.push_back(std::move(sum.name));
  }
  JsonObject sums;
  return add_figures(sums, rows).set("name", names).finish();
}

PageJson grouping_data(const Report& report, const GroupedRows& grouped) {
  const auto& [view, totals, shown, parts, members] = grouped;
  JsonObject table;
  table.set("label", keys_name(view)).set("sums", sums_data(totals, view, shown));
  if (view.by == std::vector{Key::kNode}) return table.column("order", report.node_rows, &Row::node).finish();
  table.column("name", shown.rows,
               [&](const Row& row) { return row_name(*report.profile, grouped.view, row); });
  add_figures(table, shown.rows);
  if (view.has(Key::kNode)) table.column("node", shown.rows, &Row::node);
  if (JsonObject figures; !parts.empty())
    table.set("parts", add_figures(figures, parts).column("node", parts, &Row::node).finish());
  if (!members.empty()) table.set("members", members);
  return table.finish();
}

PageJson changed_rows_data(const Comparison& comparison) {
  const std::vector<ChangedRow>& rows = comparison.rows;
  JsonObject table;
  table.set("label", keys_name(comparison.view));
  table.column("name", rows, [&](const ChangedRow& row) { return describe_row(comparison, row); });
  table.column("a", rows, &ChangedRow::a_us).column("b", rows, &ChangedRow::b_us);
  table.column("change", rows, [](const ChangedRow& row) { return row.b_us - row.a_us; });
  for (const auto& [name, member] : {std::pair("aMargin", &ChangedRow::a_interval),
                                     {"bMargin", &ChangedRow::b_interval},
                                     {"changeMargin", &ChangedRow::change_interval}}) {
    table.column(name, rows, [&](const ChangedRow& row) {
      const std::optional<Interval>& interval = row.*member;
      return interval ? (interval->high - interval->low) / 2 : NAN;
    });
  }
  return table
      .column("status", rows,
              [](const ChangedRow& row) { return to_string(row.status.value_or(ChangeStatus::kSame)); })
      .column("verdict", rows, describe_change)
      .finish();
}

}  // namespace

void add_tables(const Report& report, JsonObject& side) {
  const Breakdown breakdown = break_down(report);
  side.set("nodes", nodes_data(report, breakdown));
  side.column("groupings", breakdown.groupings,
              [&](const GroupedRows& grouped) { return grouping_data(report, grouped); });
}

PageJson changes_data(const Comparison& comparison) {
  if (comparison.rows.empty()) return JsonObject().finish();
  return JsonObject()
      .set("quantity", comparison.is_of_workloads() ? "Time"
                       : comparison.on_device       ? "Device time"
                                                    : "Self time")
      .column("groupings", break_down(comparison), changed_rows_data)
      .finish();
}

}  // namespace ortprof
