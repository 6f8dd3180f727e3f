#include <fmt/format.h>

#include <algorithm>

#include "ortprof/base/text.hpp"
#include "ortprof/base/units.hpp"
#include "ortprof/output/document/documents.hpp"
#include "ortprof/output/wording.hpp"

namespace ortprof {
namespace {

Table::Line line_of(const NodeError& node, double largest) {
  const auto& [a_us, b_us] = node.time_us;
  const double change_us = b_us.value_or(0) - a_us.value_or(0);
  return {{format_error(node.own_error), format_error(node.error), a_us ? format_time(*a_us) : "",
           a_us && b_us ? (change_us > 0 ? "+" : "") + format_time(change_us) : "", node.ops[1],
           node.is_own_mismatch ? node.node + ": " + node.mismatch : node.node},
          largest > 0 ? node.own_error.value_or(largest) / largest : 0,
          node.is_own_mismatch ? Tone::kBad : Tone::kPlain};
}

}  // namespace

Blocks describe_accuracy(const Comparison& comparison, const View& view) {
  if (!comparison.pairing.accuracy) return {};
  const Accuracy& accuracy = *comparison.pairing.accuracy;
  Blocks blocks;
  for (const NonFiniteNode& first : accuracy.non_finite) {
    blocks.emplace_back(
        Paragraph{fmt::format("In {}, {} first appears at {} ({}){}.", first.side == 0 ? "A" : "B",
                              first.is_nan ? "NaN" : "infinity", first.node, first.op,
                              first.sample.empty() ? "" : ", on " + first.sample),
                  Tone::kBad});
  }
  double largest = 0;
  for (const NodeError& node : accuracy.nodes) largest = std::max(largest, node.own_error.value_or(0));
  Table table{{{"Own error"}, {"Error"}, {"A", false, 2}, {"Change"}, {"In B", true, 1}, {"Node", true}}};
  size_t hidden = 0;
  for (const NodeError& node : accuracy.nodes) {
    const bool is_shown = (node.own_error > 0 || node.is_own_mismatch) &&
                          view.has_room_after(table.lines.size()) &&
                          (view.matches(node.node) || view.matches(node.ops[0]));
    if (is_shown) table.lines.push_back(line_of(node, largest));
    hidden += is_shown ? 0 : 1;
  }
  if (table.lines.empty()) {
    blocks.emplace_back(Paragraph{fmt::format("Of {} compared, none{} has an error of its own.",
                                              count_of(accuracy.nodes.size(), "node"),
                                              view.filter.empty() ? "" : " that matches")});
    return blocks;
  }
  if (hidden > 0) table.lines.push_back({{"", "", "", "", "", rest_name(hidden)}, {}, Tone::kQuiet});
  table.caption =
      fmt::format("A node's own error is what remains when it is given A's inputs. Both errors are over {}.",
                  count_of(accuracy.samples, "sample"));
  blocks.emplace_back(std::move(table));
  return blocks;
}

}  // namespace ortprof
