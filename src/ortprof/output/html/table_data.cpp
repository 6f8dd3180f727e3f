#include <algorithm>
#include <ranges>
#include <utility>

#include "ortprof/analysis/figures/node_shapes.hpp"
#include "ortprof/analysis/roofline.hpp"
#include "ortprof/base/interner.hpp"
#include "ortprof/profile/provider.hpp"
#include "ortprof/output/html/page_data.hpp"
#include "ortprof/output/wording.hpp"

namespace ortprof {
namespace {

// These bound the page's size, whatever the length of the trace.
constexpr size_t kMostGroups = 20'000;
constexpr size_t kMostShapesOfNode = 8;

using ShapeUses = std::vector<std::vector<ShapeUse>>;

/// A column that no row has is left out.
JsonObject& add_figures(JsonObject& table, const std::vector<Row>& rows) {
  const auto any = [&](auto member) {
    return std::ranges::any_of(rows, [&](const Row& row) { return (row.*member).has_value(); });
  };
  table.column("calls", rows, &Row::calls_per_run).column("self", rows, &Row::typical_us);
  table.column("share", rows, &Row::share);
  if (any(&Row::device_us))
    table.column("device", rows, &Row::device_us).column("deviceShare", rows, &Row::device_share);
  if (any(&Row::flops)) table.column("gflops", rows, &Row::gflops_per_s);
  return table;
}

bool are_few(const ShapeUses& by_node) {
  auto uses = by_node | std::views::join;
  return std::ranges::count(uses, kNone, &ShapeUse::shapes) == 0 &&
         std::cmp_less_equal(std::ranges::distance(uses), kMostGroups);
}

RawJson shapes_data(const Report& report, const ShapeUses& by_node) {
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
RawJson nodes_data(const Report& report, const ShapeUses& shapes) {
  const Profile& profile = *report.profile;
  std::vector<Row> counted = group_calls(profile, report.slow, {.by = {Key::kNode}}).rows;
  add_bounds(profile, counted);
  std::vector<Row> rows(profile.nodes.size());
  for (Row& row : counted) rows[row.node] = std::move(row);

  JsonObject nodes;
  nodes.column("name", profile.nodes, &Node::name).column("op", profile.nodes, &Node::op);
  nodes.column("provider", profile.nodes,
               [](const Node& node) { return short_provider_name(node.provider); });
  nodes.column("parent", profile.nodes, &Node::parent);
  add_figures(nodes, rows)
      .column("mean", rows, &Row::self_us)
      .column("median", rows, &Row::median_us)
      .column("spread", rows, &Row::stddev_us);
  nodes.set("shapes", shapes_data(report, shapes));
  if (!profile.measurement && !report.mapped_share) return nodes.finish();

  nodes.column("mapping", profile.nodes,
               [](const Node& node) { return static_cast<uint32_t>(node.origin.mapping); });
  nodes.column("sources", profile.nodes, [](const Node& node) { return node.origin.source_nodes; });
  nodes.column("producers", profile.nodes, [](const Node& node) { return node.origin.producers; });
  nodes.column("flops", rows, &Row::flops)
      .column("bytes", rows, &Row::bytes)
      .column("gbs", rows, &Row::gb_per_s);
  nodes.column("intensity", rows,
               [](const Row& row) { return row.flops.value_or(NAN) / row.bytes.value_or(NAN); });
  nodes.column("bound", rows, [](const Row& row) { return row.bound ? row.bound->kind : ""; });
  nodes.column("efficiency", rows, [](const Row& row) { return row.bound ? row.bound->efficiency : NAN; });
  return nodes.finish();
}

/// Gives each group the rows that it opens into. Those are whole nodes, unless a key can split a node.
void add_members(const Report& report, const View& view, const std::vector<Row>& groups, JsonObject& table) {
  const bool splits_nodes = view.has(Key::kShape) || view.has(Key::kKernel);
  std::vector<Row> parts;
  if (splits_nodes) {
    View finer = view;
    finer.by.push_back(Key::kNode);
    parts = group_calls(*report.profile, report.slow, finer, false).rows;
    std::erase_if(parts, [](const Row& part) { return part.node == kNone; });
    parts.resize(std::min(parts.size(), kMostGroups));
    JsonObject figures;
    table.set("parts", add_figures(figures, parts).column("node", parts, &Row::node).finish());
  }
  const auto identity = [&](const Row& row) {
    std::string text;
    for (const Key key : view.by)
      text.append(key_of(*report.profile, key, view.depth, row.node, row.shapes, row.kernel)).append(1, '\0');
    return text;
  };
  HashMap<std::string, std::vector<uint32_t>> members;
  for (uint32_t at = 0; const Row& row : splits_nodes ? parts : report.node_rows)
    members[identity(row)].push_back(splits_nodes ? at++ : row.node);
  table.column("members", groups, [&](const Row& group) { return std::move(members[identity(group)]); });
}

RawJson sums_data(const Totals& totals, const View& view, const Shortened& shown) {
  std::vector<Row> rows;
  std::vector<std::string> names;
  for (SumRow& sum : sum_rows(shown, totals, view)) {
    rows.push_back(std::move(sum.row));
    names.push_back(std::move(sum.name));
  }
  JsonObject sums;
  return add_figures(sums, rows).set("name", names).finish();
}

RawJson grouping_data(const Report& report, const View& view) {
  const Profile& profile = *report.profile;
  JsonObject table;
  table.set("label", keys_name(view));
  if (view.by == std::vector{Key::kNode}) {
    table.column("order", report.node_rows, &Row::node);
    return table.set("sums", sums_data(report.node_totals, view, {})).finish();
  }

  const bool is_at_hand = view.by == report.view.by && view.sort == report.view.sort;
  const Shortened shown = is_at_hand ? shorten(profile, report.grouping, view)
                                     : shorten(profile, group_calls(profile, report.slow, view, false), view);
  table.set("sums",
            sums_data(view.has(Key::kRun) ? report.grouping.totals : report.node_totals, view, shown));
  table.column("name", shown.rows, [&](const Row& row) { return row_name(profile, view, row); });
  add_figures(table, shown.rows).column("nodes", shown.rows, &Row::nodes);
  if (view.has(Key::kNode)) {
    table.column("node", shown.rows, &Row::node);
  } else if (!view.has(Key::kRun)) {
    add_members(report, view, shown.rows, table);
  }
  return table.finish();
}

/// The view that was asked for, then one for each of `keys` that it does not repeat.
std::vector<View> views_of(const View& asked, const std::vector<Key>& keys) {
  std::vector<View> views{{.by = asked.by, .depth = asked.depth, .top = kMostGroups}};
  for (const Key key : keys) {
    if (asked.by != std::vector{key})
      views.push_back({.by = {key}, .depth = asked.depth, .top = kMostGroups});
  }
  return views;
}

RawJson changed_rows_data(const Comparison& comparison) {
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
  return table.column("status", rows, &ChangedRow::status).column("verdict", rows, describe_change).finish();
}

}  // namespace

void add_tables(const Report& report, JsonObject& side) {
  const ShapeUses shapes = shapes_by_node(report, kMostShapesOfNode);
  std::vector keys{Key::kOp, Key::kNode, Key::kModule, Key::kProvider};
  if (are_few(shapes)) keys.push_back(Key::kShape);
  if (report.grouping.totals.device_us) keys.push_back(Key::kKernel);
  side.set("nodes", nodes_data(report, shapes));
  side.column("groupings", views_of(report.view, keys),
              [&](const View& view) { return grouping_data(report, view); });
}

RawJson changes_data(const Comparison& comparison) {
  if (comparison.rows.empty()) return JsonObject().finish();
  return JsonObject()
      .set("quantity", comparison.on_device ? "Device time" : "Self time")
      .column("groupings", views_of(comparison.view, {Key::kOp, Key::kNode}),
              [&](const View& view) {
                if (view.by == comparison.view.by) return changed_rows_data(comparison);
                return changed_rows_data(regroup(comparison, view));
              })
      .finish();
}

}  // namespace ortprof
