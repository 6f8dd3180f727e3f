#include <algorithm>
#include <map>

#include "ortprof/analysis/findings/rules.hpp"

namespace ortprof {

namespace {

Finding blame(const Evidence& evidence, const Suspects& suspects, std::string message) {
  Finding finding =
      suspects.finding(std::move(message),
                       "Flush denormals to zero, in the process's first session, or zero the tiny weights.");
  finding.code = FindingCode::kDenormals;
  finding.settings = evidence.settings;
  finding.settings->config["session.set_denormal_as_zero"] = "1";
  return finding;
}

/// Nodes that take many times as long, run after run, as another that does the same work.
Suspects slower_than_twins(const Evidence& evidence) {
  const auto multiplies = [](const Node& node) {
    return is_cpu(node) && is_one_of(node.op, {"Conv", "FusedConv", "MatMul", "Gemm", "FusedGemm"});
  };
  const auto work_of = [&](const Node& node, const Row& row) {
    return node.op + to_string(evidence.profile.shapes[row.shapes]);
  };
  std::map<std::string, double> fastest;
  for (const Row& row : evidence.report.node_rows) {
    const Node& node = evidence.profile.nodes[row.node];
    if (!multiplies(node) || evidence.profile.shapes[row.shapes].inputs.empty()) continue;
    double& us = fastest.try_emplace(work_of(node, row), row.typical_us / row.calls_per_run).first->second;
    us = std::min(us, row.typical_us / row.calls_per_run);
  }
  return evidence.select([&](const Node& node, const Row& row) {
    const auto twin = multiplies(node) ? fastest.find(work_of(node, row)) : fastest.end();
    const double us = row.typical_us / row.calls_per_run;
    return twin != fastest.end() && us > 5 * twin->second && us > 100;
  });
}

}  // namespace

std::optional<Finding> suspect_denormal_weights(const Evidence& evidence) {
  const Suspects suspects = evidence.select(
      [](const Node& node, const Row&) { return is_cpu(node) && node.origin.denormal_share >= 0.01; });
  const auto flushing = evidence.settings.config.find("session.set_denormal_as_zero");
  if (suspects.share < 0.1 || (flushing != evidence.settings.config.end() && flushing->second == "1"))
    return std::nullopt;
  return blame(evidence, suspects,
               fmt::format("Denormal weights, which some CPUs multiply slowly, are in {} taking {}.",
                           count_of(suspects.names.size(), "node"), suspects.cost()));
}

std::optional<Finding> rules::denormals(const Evidence& evidence) {
  if (evidence.is_measured && evidence.has_trial(FindingCode::kDenormals)) {
    if (std::optional<Finding> measured = suspect_denormal_weights(evidence)) return measured;
  }
  const Suspects slow = slower_than_twins(evidence);
  if (slow.share < 0.25 || evidence.report.runs.counted < 3) return std::nullopt;
  return blame(
      evidence, slow,
      fmt::format(
          "In {}, the same operator on the same shapes takes over five times as long as elsewhere: {}. "
          "Denormal numbers are the usual cause.",
          count_of(slow.names.size(), "node"), slow.cost()));
}

}  // namespace ortprof
