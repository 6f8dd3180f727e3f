#include "ortprof/analysis/findings/rules.hpp"
#include "ortprof/base/machine.hpp"

namespace ortprof {

std::optional<Finding> rules::too_many_threads(const Evidence& evidence) {
  if (!evidence.is_measured) return std::nullopt;  // a trace says nothing of its machine
  // With its default threads, ORT pins them to cores outside the affinity mask too.
  Machine machine = evidence.session.machine;
  machine.allowed_cores = std::max(machine.allowed_cores, evidence.session.reachable_cores);
  const int threads = evidence.session.threads;
  const int cores = machine.usable_cores();
  if (threads <= cores) return std::nullopt;
  const std::string limit = cores < machine.allowed_cores ? fmt::format("the container's CPU quota is {:g}",
                                                                        machine.cpu_quota.value_or(cores))
                            : cores < machine.logical_cores
                                ? "the affinity mask allows " + count_of(static_cast<size_t>(cores), "core")
                                : "the machine has " + count_of(static_cast<size_t>(cores), "core");
  Finding finding{
      .message = fmt::format(
          "ORT runs {} threads, but {}. They wait for each other, which makes runs slow and uneven.", threads,
          limit),
      .time_at_stake_us = evidence.run_us * (1 - 1.0 * cores / threads),
      .advice = "Use one thread for each core.",
      .settings = evidence.settings};
  finding.settings->threads = cores;
  return finding;
}

}  // namespace ortprof
