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
    // The system allocator keeps small blocks as well as an arena does.
    constexpr double kLarge = 4e6;
    const auto is_small = [&](const Report* part) {
      return part->sessions.front().name == session.name && part->live && part->live->peak_bytes() < kLarge;
    };
    if (!evidence.profile.is_recorded() && std::ranges::any_of(evidence.report.parts_or_whole(), is_small))
      continue;
    names.push_back(session.name);
    share += runs.share;
    first = first != nullptr ? first : &session;
  }
  if (share < 0.1) return std::nullopt;
  Finding finding{.message = fmt::format("The memory arena is off in {}, with {} of the runs' time. Each run "
                                         "takes its memory from the system anew.",
                                         list_of(names, 4), format_share(share)),
                  .advice =
                      "Switch it on, if the program may hold more memory. ortprof diff shows both the time "
                      "and the peak."};
  SessionSettings remedy = first->settings;
  remedy.arena = true;
  spell_remedy(remedy, *first, finding);
  if (!evidence.profile.is_recorded()) finding.settings = remedy;
  return finding;
}

}  // namespace ortprof
