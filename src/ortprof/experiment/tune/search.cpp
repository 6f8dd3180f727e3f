#include "ortprof/experiment/tune/search.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "ortprof/analysis/diff/ratio.hpp"
#include "ortprof/base/fail.hpp"
#include "ortprof/base/units.hpp"
#include "ortprof/experiment/race.hpp"
#include "ortprof/profile/session_settings.hpp"

namespace ortprof {
namespace {

/// Less than this is within the luck of one process.
constexpr double kWorthwhile = 1.015;
constexpr double kWarmupSeconds = 0.03;

bool wins(const Ratio& gain) { return gain.value > kWorthwhile && gain.interval.low > 1; }

TrialStatus status_of(const Ratio& gain) {
  if (wins(gain)) return TrialStatus::kBetter;
  if (std::abs(std::log(gain.value)) < 2 * std::log(kWorthwhile)) return TrialStatus::kNoGain;
  return gain.value < 1 && (gain.interval.high < 1 || !gain.has_interval()) ? TrialStatus::kWorse
                                                                            : TrialStatus::kUnclear;
}

std::vector<std::string> flags_between(const RunOptions& base, const RunOptions& options) {
  std::vector<std::string> flags = to_flags(options.session, base.session);
  if (options.traffic.concurrency != base.traffic.concurrency)
    flags.insert(flags.end(), {"--concurrency", std::to_string(options.traffic.concurrency)});
  if (options.traffic.io_binding && !base.traffic.io_binding) flags.emplace_back("--io-binding");
  return flags;
}

/// Empty if the candidate changes no session.
std::vector<std::string> change_between(const Subject& best, const Subject& candidate) {
  if (!best.workload) return flags_between(best.options, candidate.options);
  const std::vector<Subject> before = best.parts();
  for (size_t at = 0; const Subject& part : candidate.parts()) {
    if (std::vector<std::string> flags = to_flags(part.options.session, before[at++].options.session);
        !flags.empty())
      return flags;
  }
  return {};
}

}  // namespace

std::vector<std::string> flags_of(const Subject& subject) {
  return subject.workload ? override_flags(subject.options) : flags_between({}, subject.options);
}

Search::Search(const Subject& baseline, const Objective& goal, double tolerance)
    : best(baseline), goal_(goal), tolerance_(tolerance) {}

LatencyRunner& Search::holder() { return holder_ ? *holder_ : holder_.emplace(best, kWarmupSeconds); }

bool Search::compare_outputs(LatencyRunner& rival, LatencyRunner& holder, Trial& trial) const {
  const std::vector<OutputDifference> outputs = rival.compare_outputs_with(holder, rotation_);
  trial.error = largest_error(outputs);
  for (const OutputDifference& output : outputs) {
    if (output.agrees_within(tolerance_)) continue;
    trial.status = TrialStatus::kOutputsDiffer;
    trial.detail =
        !output.mismatch.empty() ? output.name + ": " + output.mismatch
        : output.is_discrete
            ? fmt::format("{} differs in {} of its elements.", output.name, format_share(output.size()))
            : fmt::format("{} has a relative error of {:.2g}. If that is acceptable, raise --tolerance.",
                          output.name, output.size());
    return trial.error.has_value();
  }
  return true;
}

Ratio Search::race(LatencyRunner& rival, double seconds) {
  return ortprof::race(rival, holder(), {goal_.block_seconds, goal_.metric, seconds, kWorthwhile});
}

void Search::try_move(const Move& move, double seconds) {
  Subject candidate = best;
  move.apply(candidate.options);
  Trial trial{.change = join_for_shell(change_between(best, candidate)), .flags = flags_of(candidate)};
  if (trial.flags == flags_of(best) || (best.workload && trial.change.empty()) ||
      std::ranges::count(trials, trial.flags, &Trial::flags) > 0)
    return;
  if (trial.change.empty()) trial.change = "without --config " + move.options.back();
  try {
    const auto count_unknown = [](const LatencyRunner& runner) {
      return std::ranges::count(runner.record().loaded.notes, NoteCode::kUnknownConfig, &Note::code);
    };
    std::optional<LatencyRunner> rival(std::in_place, candidate, kWarmupSeconds);
    if (count_unknown(*rival) > count_unknown(holder())) return;  // this release lacks the setting
    // One that is too inexact is still timed, so that the user sees what a looser tolerance would buy.
    if (!checks_outputs || compare_outputs(*rival, holder(), trial)) {
      const bool may_win = trial.detail.empty();
      Ratio gain = race(*rival, seconds);
      // A narrow win must repeat in fresh processes.
      // A replay misses what a remedy gains between the runs, so there it need only not lose. The program's
      // own runs judge it.
      const bool is_trusted = move.is_remedy && !best.options.command.empty();
      if (may_win && !is_trusted && wins(gain) && gain.interval.low < 1.15 &&
          rival->record().loaded.restarts_cheaply) {
        holder_.reset();
        gain = race(rival.emplace(candidate, kWarmupSeconds), seconds);
      }
      trial.speedup = gain.value;
      if (may_win) trial.status = status_of(gain);
      if (may_win && is_trusted && trial.status != TrialStatus::kBetter &&
          trial.status != TrialStatus::kWorse)
        trial.status = TrialStatus::kKept;
    }
    if (trial.status == TrialStatus::kBetter || trial.status == TrialStatus::kKept) {
      best_sessions = rival->record().profile.sessions;
      best = std::move(candidate);
      if (!best.workload) best.options.session = best_sessions.front().settings;
      speedup *= trial.speedup.value_or(1);
      holder_.reset();
    }
  } catch (const Error& error) {
    trial.status = TrialStatus::kFailed;
    trial.detail = best.workload ? without_quoted_inputs(error.what()) : error.what();
    holder_.reset();  // it may be the one that failed
  }
  trials.push_back(std::move(trial));
}

void Search::run(const std::vector<Move>& moves, double seconds) {
  const Stopwatch searching;
  untried = moves.size();
  LatencyRunner& baseline = holder();
  rotation_ = samples_for_race(baseline, goal_.block_seconds);
  checks_outputs = !baseline.record().loaded.is_random &&
                   outputs_agree(baseline.compare_outputs_with(baseline, rotation_), tolerance_);
  if (!checks_outputs)
    notes.push_back(
        {NoteCode::kOutputsUnchecked,
         "The model's outputs change from run to run, so those of the candidates could not be checked."});

  for (double before = 0; std::exchange(before, speedup) != speedup;) {
    for (size_t next = 0; next < moves.size(); ++next) {
      const double left = seconds - searching.seconds();
      if (left <= 0) return;
      try_move(moves[next], left / static_cast<double>(moves.size() - next + 2));
      untried = std::min(untried, moves.size() - next - 1);
    }
  }
  holder_.reset();
}

}  // namespace ortprof
