#include <map>

#include "ortprof/analysis/findings/rules.hpp"
#include "ortprof/profile/run_shapes.hpp"
#include "ortprof/stats/summary.hpp"

namespace ortprof {

std::optional<Finding> rules::idle_gaps(const Evidence& evidence) {
  const Profile& profile = evidence.profile;
  if (profile.sources.size() > 1 || (evidence.is_measured && !profile.is_recorded())) return std::nullopt;
  constexpr double kIdleUs = 20'000;
  const std::vector<uint64_t> shapes = shape_signatures(profile);
  // For each kind of run, those that follow another at once and those that follow a pause.
  std::map<std::tuple<uint64_t, uint32_t, float>, std::array<std::vector<double>, 2>> kinds;
  std::vector<double> gaps_us;
  std::optional<double> end_us;
  for (const Run* run : timed_runs(profile)) {
    const std::optional<double> gap_us = end_us ? std::optional(run->start_us - *end_us) : std::nullopt;
    end_us = std::max(end_us.value_or(0), run->start_us + run->duration_us);
    if (!gap_us || run->role != RunRole::kCounted || (profile.is_recorded() && run->weight > 1)) continue;
    kinds[{shapes[static_cast<size_t>(run - profile.runs.data())], run->sample, run->work}]
         [*gap_us >= kIdleUs ? 1 : 0]
             .push_back(run->duration_us);
    if (*gap_us >= kIdleUs) gaps_us.push_back(*gap_us);
  }
  std::vector<double> ratios;
  double lost_us = 0;
  for (const auto& [kind, runs] : kinds) {
    if (runs[0].size() < 3) continue;
    for (const double usual_us = std::max(median(runs[0]), 1.0); const double us : runs[1]) {
      ratios.push_back(us / usual_us);
      lost_us += us - usual_us;
    }
  }
  const auto runs = static_cast<double>(evidence.report.runs.counted);
  if (ratios.size() < 3 || quantile(ratios, 0.25) < 1.5 ||
      lost_us < 0.1 * runs * evidence.report.latency_us.mean)
    return std::nullopt;
  const bool is_on_cpu = std::ranges::all_of(profile.nodes, is_cpu);
  return Finding{.message = fmt::format("A run that follows a pause, typically of {}, takes {:.1f} times as "
                                        "long as one that does not. Over {} that cost {}.",
                                        format_time(median(gaps_us)), median(ratios),
                                        count_of(ratios.size(), "run"), format_time(lost_us)),
                 .time_at_stake_us = lost_us / runs,
                 .advice = is_on_cpu ? "Idle threads sleep and the caches cool. Gather requests, or run a "
                                       "small one during each pause."
                                     : "An idle device lowers its clocks. Lock them, as with nvidia-smi "
                                       "--lock-gpu-clocks, or run a small request during each pause.",
                 .flags = fmt::format("--rate {:.3g}", std::max(1e6 / median(gaps_us), 0.01)),
                 .python = "session.run(None, requests[0])  # from a timer, while no request comes"};
}

}  // namespace ortprof
