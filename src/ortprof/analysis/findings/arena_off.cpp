#include <fmt/format.h>

#include "ortprof/analysis/findings/rules.hpp"

namespace ortprof {

std::optional<Finding> rules::arena_off(const Evidence& evidence) {
  std::vector<std::string> names;
  const Session* first = nullptr;
  double share = 0;
  for (const RunGroup& runs : evidence.report.sessions) {
    const Session& session = evidence.profile.sessions[runs.index];
    // The arena pays from the second run of a session.
    if (session.settings.arena || !session.settings.providers.empty() || runs.runs < 2 * runs.created)
      continue;
    names.push_back(session.name);
    share += runs.share;
    first = first != nullptr ? first : &session;
  }
  if (share < 0.1) return std::nullopt;
  constexpr double kUsualLoss = 0.15;  // only to rank it
  Finding finding{.message = fmt::format("The memory arena is off in {}, with {} of the runs' time. Each run "
                                         "takes its memory from the system anew.",
                                         list_of(names, 4), format_share(share)),
                  .time_at_stake_us = kUsualLoss * share * evidence.report.latency_us.mean,
                  .advice =
                      "Switch it on, if the program may hold more memory. ortprof diff shows both the time "
                      "and the peak."};
  SessionSettings remedy = first->settings;
  remedy.arena = true;
  spell_remedy(remedy, *first, finding);
  return finding;
}

}  // namespace ortprof
