#include "ortprof/analysis/findings/rules.hpp"

namespace ortprof {

std::optional<Finding> rules::parallel_mode(const Evidence& evidence) {
  if (evidence.settings.parallel == 0) return std::nullopt;
  Finding finding{
      .message =
          "The session runs in parallel mode. That keeps ORT from planning and reusing memory, and its "
          "threads compete with those within the nodes. It gains only where several providers work at once.",
      .time_at_stake_us = evidence.report.node_totals.typical_outside_us(),
      .advice = "Use the sequential mode.",
      .settings = evidence.settings};
  finding.settings->parallel = 0;
  return finding;
}

}  // namespace ortprof
