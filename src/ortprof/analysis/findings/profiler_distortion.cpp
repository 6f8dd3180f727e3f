#include <algorithm>

#include "ortprof/analysis/findings/rules.hpp"

namespace ortprof {

std::optional<Finding> rules::profiler_distortion(const Evidence& evidence) {
  const Totals& totals = evidence.report.node_totals;
  if (totals.calls_per_run == 0 || !std::ranges::all_of(evidence.profile.nodes, is_cpu)) return std::nullopt;
  constexpr double kSmallUs = 20;  // ORT's profiler adds 2 to 10 µs to a call
  const Suspects small = evidence.select(
      [](const Node&, const Row& row) { return row.typical_us / row.calls_per_run < kSmallUs; });
  // It also works between nodes, and about as long.
  const double between_us = std::min(totals.typical_outside_us(), small.calls * kSmallUs);
  const bool distorts = evidence.is_measured ? evidence.report.node_instrument == Instrument::kOrt &&
                                                   evidence.report.slowdown.value_or(1) > 1.25 &&
                                                   small.us + between_us > 0.1 * totals.typical_us()
                                             : small.us + between_us > totals.typical_us() / 3;
  const std::vector<ProviderRequest>& asked = evidence.settings.providers;
  const bool refuses_probes = evidence.settings.parallel > 0 ||
                              lowercase(evidence.session.model).ends_with(".ort") ||
                              has_note(evidence.profile.notes, NoteCode::kProbesUnavailable);
  if (!distorts || (!asked.empty() && !same_provider(asked.front().name, kCpuProvider))) return std::nullopt;
  Finding finding =
      small.finding(fmt::format("Calls shorter than {} make up {}. ORT's profiler adds microseconds to each, "
                                "so they look far costlier than they are.",
                                format_time(kSmallUs), small.cost()),
                    "Take latency with the profiler off, and node times from probes.");
  if (refuses_probes) {
    finding.message += " The time outside nodes is mostly the profiler's too.";
    finding.advice = "Go by the latency, which was taken with the profiler off.";
  }
  finding.flags = refuses_probes ? "--method none" : "run MODEL --method probe";
  finding.python = "options.enable_profiling = False";
  return finding;
}

}  // namespace ortprof
