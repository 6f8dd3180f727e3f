#include "ortprof/analysis/findings/rules.hpp"
#include "ortprof/profile/ort_names.hpp"

namespace ortprof {

std::optional<Finding> rules::threads_do_not_help(const Evidence& evidence) {
  constexpr double kWorthSharingUs = 100;
  const Suspects serial = evidence.select([](const Node& node, const Row& row) {
    return is_cpu(node) && node.uses_pool == false && !is_control_flow(node.op) &&
           row.typical_us / row.calls_per_run >= kWorthSharingUs;
  });
  if (evidence.session.pool_threads < 2 || serial.share < 0.6) return std::nullopt;
  Finding finding = serial.finding(
      fmt::format("ORT has {} threads, but {} goes to {} that ran on only one.",
                  evidence.session.pool_threads, serial.cost(), count_of(serial.names.size(), "large node")),
      "Use one thread, and the other cores for requests side by side (--concurrency).");
  finding.settings = evidence.settings;
  finding.settings->threads = 1;
  return finding;
}

}  // namespace ortprof
