#include <algorithm>
#include <ranges>

#include "ortprof/analysis/findings/rules.hpp"
#include "ortprof/profile/ort_names.hpp"

namespace ortprof {

std::optional<Finding> rules::many_partitions(const Evidence& evidence) {
  constexpr size_t kMany = 3;
  const size_t partitions =
      evidence.select([](const Node& node, const Row&) { return node.partition; }).names.size();
  if (partitions < kMany) return std::nullopt;
  // The nodes are in the order in which they ran. One before or after all partitions cuts nothing.
  const std::vector<Node>& nodes = evidence.profile.nodes;
  const Node* first = &*std::ranges::find_if(nodes, &Node::partition);
  const Node* last = &*std::ranges::find_if(nodes | std::views::reverse, &Node::partition);
  const Suspects between = evidence.select([&](const Node& node, const Row&) {
    return !node.partition && !is_layout_or_copy(node.op) && &node > first && &node < last;
  });
  if (between.names.empty()) return std::nullopt;
  Finding finding = between.finding(fmt::format("The graph is cut into {} partitions by {} that the provider "
                                                "does not compile. Each cut costs a hand-over, and "
                                                "prevents fusion across it.",
                                                partitions, count_of(between.names.size(), "node")),
                                    "Rewrite those operators, or fix the free dimensions so that the "
                                    "provider takes them. Also try the CPU alone.");
  finding.settings = evidence.settings;
  finding.settings->providers = {{"cpu"}};
  return finding;
}

}  // namespace ortprof
