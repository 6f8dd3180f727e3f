#include "ortprof/analysis/findings/rules.hpp"

namespace ortprof {

std::optional<Finding> rules::many_partitions(const Evidence& evidence) {
  constexpr size_t kMany = 3;
  const size_t partitions =
      evidence.select([](const Node& node, const Row&) { return node.partition; }).names.size();
  if (partitions < kMany) return std::nullopt;
  const Suspects between = evidence.select([](const Node& node, const Row&) { return !node.partition; });
  Finding finding = between.finding(fmt::format("The graph is cut into {} partitions by {} that the provider "
                                                "does not compile. Each cut costs a hand-over, and "
                                                "prevents fusion across it.",
                                                partitions, count_of(between.names.size(), "node")),
                                    "Rewrite those operators, or fix the free dimensions so that the "
                                    "provider takes them. Also try the CPU alone.");
  finding.time_at_stake_us += evidence.report.node_totals.typical_outside_us();
  finding.settings = evidence.settings;
  finding.settings->providers = {{"cpu"}};
  return finding;
}

}  // namespace ortprof
