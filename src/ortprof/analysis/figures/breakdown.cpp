#include "ortprof/analysis/figures/breakdown.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "ortprof/analysis/roofline.hpp"
#include "ortprof/base/interner.hpp"

namespace ortprof {
namespace {

// These bound the page's size, whatever the length of the trace.
constexpr size_t kMostGroups = 20'000;
constexpr size_t kMostShapesOfNode = 8;

bool are_few(const std::vector<std::vector<ShapeUse>>& by_node) {
  auto uses = by_node | std::views::join;
  return std::ranges::count(uses, kNone, &ShapeUse::shapes) == 0 &&
         std::cmp_less_equal(std::ranges::distance(uses), kMostGroups);
}

void add_members(const Report& report, GroupedRows& grouped) {
  const View& view = grouped.view;
  const bool splits_nodes = view.has(Key::kShape) || view.has(Key::kKernel);
  if (splits_nodes) {
    View finer = view;
    finer.by.push_back(Key::kNode);
    grouped.parts = group_calls(*report.profile, report.slow, finer, false).rows;
    std::erase_if(grouped.parts, [](const Row& part) { return part.node == kNone; });
    grouped.parts.resize(std::min(grouped.parts.size(), kMostGroups));
  }
  const auto identity = [&](const Row& row) {
    std::string text;
    for (const Key key : view.by)
      text.append(key_of(*report.profile, key, view.depth, row.node, row.shapes, row.kernel)).append(1, '\0');
    return text;
  };
  HashMap<std::string, std::vector<uint32_t>> members;
  for (uint32_t at = 0; const Row& row : splits_nodes ? grouped.parts : report.node_rows)
    members[identity(row)].push_back(splits_nodes ? at++ : row.node);
  for (const Row& group : grouped.shown.rows) grouped.members.push_back(std::move(members[identity(group)]));
}

GroupedRows group_rows(const Report& report, const View& view) {
  const Profile& profile = *report.profile;
  GroupedRows grouped{view, view.has(Key::kRun) ? report.grouping.totals : report.node_totals};
  if (view.by == std::vector{Key::kNode}) return grouped;
  const bool is_at_hand = view.by == report.view.by && view.sort == report.view.sort;
  grouped.shown = is_at_hand ? shorten(profile, report.grouping, view)
                             : shorten(profile, group_calls(profile, report.slow, view, false), view);
  if (!view.has(Key::kNode) && !view.has(Key::kRun) && !view.splits_runs()) add_members(report, grouped);
  return grouped;
}

/// The view that was asked for, then one for each of `keys` that it does not repeat. All keep its sessions
/// and phases apart.
std::vector<View> views_of(const View& asked, const std::vector<Key>& keys) {
  std::vector<View> views{{.by = asked.by, .depth = asked.depth, .top = kMostGroups}};
  for (const Key key : keys) {
    std::vector<Key> by = asked.by;
    std::erase_if(by, [](Key other) { return other != Key::kSession && other != Key::kPhase; });
    by.push_back(key);
    if (by != asked.by) views.push_back({.by = by, .depth = asked.depth, .top = kMostGroups});
  }
  return views;
}

}  // namespace

Breakdown break_down(const Report& report) {
  const Profile& profile = *report.profile;
  Breakdown breakdown{std::vector<Row>(profile.nodes.size()), shapes_by_node(report, kMostShapesOfNode)};
  std::vector<Row> counted = group_calls(profile, report.slow, report.node_view()).rows;
  add_bounds(profile, counted);
  for (Row& row : counted) breakdown.nodes[row.node] = std::move(row);
  std::vector keys{Key::kOp, Key::kNode, Key::kModule, Key::kProvider};
  if (are_few(breakdown.shapes)) keys.push_back(Key::kShape);
  if (report.grouping.totals.device_us) keys.push_back(Key::kKernel);
  for (const View& view : views_of(report.view, keys))
    breakdown.groupings.push_back(group_rows(report, view));
  return breakdown;
}

std::vector<Comparison> break_down(const Comparison& comparison) {
  if (comparison.is_of_workloads()) return {comparison};
  std::vector<Comparison> groupings;
  for (const View& view : views_of(comparison.view, {Key::kOp, Key::kNode}))
    groupings.push_back(view.by == comparison.view.by ? comparison : regroup(comparison, view));
  return groupings;
}

}  // namespace ortprof
