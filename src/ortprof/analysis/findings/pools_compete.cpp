#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "ortprof/analysis/findings/rules.hpp"

namespace ortprof {
namespace {

constexpr const char* kStopSpinning = "session.force_spinning_stop";

/// The threads of its own that go on spinning after a run.
int spinning_threads(const Session& session) {
  const auto is = [&](const char* key, const char* value) {
    return session.settings.config.contains(key) && session.settings.config.at(key) == value;
  };
  if (session.shares_pool || is(kStopSpinning, "1") || is("session.intra_op.allow_spinning", "0")) return 0;
  return (session.threads > 0 ? session.threads : session.machine.logical_cores) - 1;
}

constexpr double kSpinUs = 20'000;  // about how long a pool spins
constexpr const char* kAdvice = "Stop the spinning when a run ends, in each session.";

/// Each of its models starts just as the one before it ends.
std::optional<Finding> in_generation(const Evidence& evidence) {
  const int spinning = spinning_threads(evidence.session);
  const double at_stake_us = std::min(evidence.report.generation.value().first_token_us.median, kSpinUs) / 2;
  if (evidence.profile.sessions.size() < 2 || spinning == 0 ||
      2 * spinning + 1 <= evidence.session.machine.usable_cores() || at_stake_us < kSpinUs / 20)
    return std::nullopt;
  Finding finding{
      .message = fmt::format(
          "Each of the {} has a pool of its own, which still spins while the next one runs, on {}.",
          count_of(evidence.profile.sessions.size(), "session"),
          count_of(static_cast<size_t>(evidence.session.machine.usable_cores()), "core")),
      .time_at_stake_us = at_stake_us / static_cast<double>(evidence.profile.samples.size()),
      .advice = kAdvice,
      .settings = evidence.settings};
  finding.settings->config[kStopSpinning] = "1";
  return finding;
}

}  // namespace

std::optional<Finding> rules::pools_compete(const Evidence& evidence) {
  if (evidence.report.generation) return in_generation(evidence);
  if (!evidence.profile.program) return std::nullopt;
  const std::vector<Session>& sessions = evidence.profile.sessions;
  const int cores = evidence.session.machine.usable_cores();
  std::vector<bool> competes(sessions.size());
  std::vector<double> spins_until_us(sessions.size(), -HUGE_VAL);
  // Those that were created before its first run live side by side. One that is created again was dropped.
  std::vector<int> pools(sessions.size());
  std::vector<bool> has_run(sessions.size());
  size_t contested = 0;
  double contested_us = 0;
  for (const Activity& run : evidence.profile.program->timeline) {
    if (run.is_start != 0) {
      const bool is_in_one_process =
          evidence.profile.sources[run.session].tally.value_or(Tally()).processes == 1;
      if (!has_run[run.session]) pools[run.session] = is_in_one_process ? pools[run.session] + 1 : 1;
      for (size_t other = 0; other < sessions.size(); ++other) {
        if (std::cmp_greater(evidence.report.sessions[other].created, pools[other]))
          spins_until_us[other] = -HUGE_VAL;
      }
      continue;
    }
    has_run[run.session] = true;
    int others = 0;
    for (size_t other = 0; other < sessions.size(); ++other) {
      if (spins_until_us[other] > run.start_us)
        others += (pools[other] - (other == run.session ? 1 : 0)) * spinning_threads(sessions[other]);
    }
    spins_until_us[run.session] = run.start_us + run.duration_us + kSpinUs;
    if (others <= 0 ||
        others + std::max(sessions[run.session].threads, spinning_threads(sessions[run.session]) + 1) <=
            cores)
      continue;
    for (size_t other = 0; other < sessions.size(); ++other) {
      if (spins_until_us[other] > run.start_us && spinning_threads(sessions[other]) > 0)
        competes[other] = true;
    }
    ++contested;
    contested_us += std::min(run.duration_us, kSpinUs);
  }
  if (contested < 3) return std::nullopt;
  std::vector<std::string> names;
  int threads = 0;
  for (size_t at = 0; at < sessions.size(); ++at) {
    if (!competes[at]) continue;
    names.push_back(sessions[at].name);
    threads += pools[at] * spinning_threads(sessions[at]);
  }
  Finding finding{
      .message = fmt::format(
          "The pools of {} keep {} spinning after a run, on {}. {} began while another session's were.",
          list_of(names, 4), count_of(static_cast<size_t>(threads), "thread"),
          count_of(static_cast<size_t>(cores), "core"), count_of(contested, "run")),
      .time_at_stake_us = contested_us / 2 / static_cast<double>(evidence.report.runs.counted),
      .advice = kAdvice};
  const Session& first = sessions[static_cast<size_t>(std::ranges::find(competes, true) - competes.begin())];
  SessionSettings remedy = first.settings;
  remedy.config[kStopSpinning] = "1";
  spell_remedy(remedy, first, finding);
  return finding;
}

}  // namespace ortprof
