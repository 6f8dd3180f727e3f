#include <fmt/format.h>

#include "ortprof/analysis/findings/rules.hpp"

namespace ortprof {

std::optional<Finding> rules::session_rebuilt(const Evidence& evidence) {
  if (!evidence.profile.program) return std::nullopt;
  const Source* worst = nullptr;
  double worst_us = 0;
  for (const Source& source : evidence.profile.sources) {
    const Tally tally = source.tally.value_or(Tally());
    // Each process needs one of its own.
    const double needless = static_cast<double>(tally.creations) - tally.processes;
    if (const double us = tally.start_us * needless / static_cast<double>(tally.creations);
        needless >= 2 && us > worst_us)
      std::tie(worst, worst_us) = std::pair(&source, us);
  }
  if (worst == nullptr) return std::nullopt;
  const Session& session = evidence.profile.sessions[worst->session];
  return Finding{
      .message = fmt::format(
          "{} was created {} times{}, for {}. The needless ones took {}, or {} of the program's time.",
          session.name, format_count(static_cast<double>(worst->tally->creations)),
          session.created_at.empty() ? "" : " at " + session.created_at, count_of(worst->tally->runs, "run"),
          format_time(worst_us),
          format_share(std::min(1.0, worst_us / evidence.profile.program->typical_run().wall_us))),
      .time_at_stake_us = worst_us / static_cast<double>(std::max<size_t>(evidence.report.runs.counted, 1)),
      .advice = "Create it once, and keep it. One session serves any number of threads.",
      .flags = "record -o timeline.html -- COMMAND",
      .python = "import functools; open_session = functools.cache(ort.InferenceSession)"};
}

}  // namespace ortprof
