#include "ortprof/output/graph_overlay.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/interner.hpp"
#include "ortprof/output/json/json_parts.hpp"
#include "ortprof/profile/counterparts.hpp"

namespace ortprof {
namespace {

struct Overlay {
  std::string name;
  std::map<std::string, double> values;  ///< by source node
};

/// In equal parts, so that the sum over the model stays true.
void spread(double value, const std::vector<std::string>& nodes, Overlay& overlay) {
  for (const std::string& node : nodes) overlay.values[node] += value / static_cast<double>(nodes.size());
}

Overlay overlay_of(const Report& report, std::string name, const auto& figure) {
  if (report.sessions.size() > 1)
    fail<UsageError>(
        "a graph viewer shows one model, and there are {}. Pick it with --session, or name its file.",
        report.sessions.size());
  Overlay overlay{std::move(name)};
  for (const Row& row : report.node_rows) {
    if (const std::optional<double> value = figure(row))
      spread(*value, nodes_in_model(*report.profile, row.node), overlay);
  }
  return overlay;
}

Overlay time_overlay(const Report& report, std::string name) {
  return overlay_of(report, std::move(name), [&](const Row& row) { return report.node_totals.time_of(row); });
}

/// The one that colours the graph comes first.
std::vector<Overlay> overlays_of(const Report& report) {
  std::vector overlays{
      time_overlay(report, "time (µs)"),
      overlay_of(report, "share of a run (%)",
                 [&](const Row& row) { return 100 * report.node_totals.share_of(row); }),
      overlay_of(report, "alive at the peak (bytes)", [](const Row& row) { return row.at_peak_bytes; }),
      overlay_of(report, "outputs (bytes)", [](const Row& row) { return row.output_bytes; })};
  if (report.view.sort == SortOrder::kMemory && !overlays.back().values.empty())
    std::swap(overlays.front(), overlays.back());
  return overlays;
}

std::vector<Overlay> overlays_of(const Comparison& comparison) {
  View by_node = comparison.view;
  by_node.by = {Key::kNode};
  std::vector<Overlay> overlays{{"B's time less A's (µs)"},
                                time_overlay(comparison.sides[0], "A's time (µs)")};
  for (const ChangedRow& row : regroup(comparison, by_node).rows) {
    const size_t side = row.nodes[0].empty() ? 1 : 0;
    std::vector<std::string> nodes;
    for (const uint32_t node : row.nodes[side])
      std::ranges::move(nodes_in_model(*comparison.sides[side].profile, node), std::back_inserter(nodes));
    spread(row.b_us - row.a_us, nodes, overlays.front());
  }
  if (!comparison.pairing.accuracy) return overlays;
  Overlay own{"own error (%)"}, whole{"error (%)"};
  for (const NodeError& node : comparison.pairing.accuracy->nodes) {
    if (node.own_error) own.values[node.node] = 100 * *node.own_error;
    if (node.error) whole.values[node.node] = 100 * *node.error;
  }
  overlays.insert(overlays.begin(), {std::move(own), std::move(whole)});
  return overlays;
}

std::vector<Overlay> overlays_of(const Result& result) {
  const auto* report = std::get_if<Report>(&result);
  const auto* comparison = std::get_if<Comparison>(&result);
  if (report == nullptr && comparison == nullptr)
    fail<UsageError>("only record, report, diff and a run with no sweep have figures for a graph viewer.");
  std::vector<Overlay> overlays = report != nullptr ? overlays_of(*report) : overlays_of(*comparison);
  if (overlays.front().values.empty()) fail("no node was timed, so there is nothing to show on the graph.");
  return overlays;
}

}  // namespace

std::string write_explorer_data(const Result& result) {
  const Overlay overlay = overlays_of(result).front();
  double low = 0, high = 0;
  Json results = Json::object();
  // Inserting by key would search all earlier ones.
  for (auto& entries = results.get_ref<Json::object_t&>(); const auto& [node, value] : overlay.values) {
    entries.push_back({node, Json{{"value", number(value)}}});
    std::tie(low, high) = std::pair(std::min(low, value), std::max(high, value));
  }
  const auto stop = [](double place, const char* colour) {
    return Json{{"stop", place}, {"bgColor", colour}};
  };
  Json gradient = Json::array({stop(low < 0 ? -low / (high - low) : 0, "#ffffff")});
  if (low < 0) gradient.insert(gradient.begin(), stop(0, "#009e73"));
  if (high > 0 || low == 0) gradient.push_back(stop(1, "#d55e00"));
  return dump({{"name", overlay.name}, {"results", std::move(results)}, {"gradient", std::move(gradient)}},
              1) +
         "\n";
}

std::string write_netron_attachment(const Result& result) {
  Json metrics = Json::array();
  for (const Overlay& overlay : overlays_of(result)) {
    // Netron knows a node by the first line of its name.
    for (const auto& [node, value] : overlay.values)
      metrics.push_back({{"kind", "node"},
                         {"target", node.substr(0, node.find('\n'))},
                         {"name", overlay.name},
                         {"value", number(value)}});
  }
  return dump({{"signature", "netron:attachment"}, {"metrics", std::move(metrics)}}, 1) + "\n";
}

}  // namespace ortprof
