#include "ortprof/experiment/tune/search.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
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

bool is_taken(TrialStatus status) { return status == TrialStatus::kBetter || status == TrialStatus::kKept; }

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
    : best(baseline), goal_(goal), tolerance_(tolerance), baseline_(baseline) {}

LatencyRunner& Search::holder() {
  if (!holder_) holder_ = std::make_unique<LatencyRunner>(best, kWarmupSeconds);
  return *holder_;
}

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

void Search::judge(const Move& move, const Subject& candidate, std::unique_ptr<LatencyRunner>& rival,
                   double seconds, Trial& trial) {
  const int threads = rival->record().profile.sessions.front().threads,
            threads_before = holder().record().profile.sessions.front().threads;
  const bool wins_a_tie =
      move.wins_a_tie || (threads < threads_before && candidate.options.traffic == best.options.traffic);
  // A replay misses what a remedy gains between the runs, so there it need only not lose. The program's own
  // runs judge it.
  const bool is_trusted = move.is_remedy && !best.options.command.empty();
  const auto status_after = [&](const Ratio& gain) {
    const TrialStatus status = status_of(gain);
    const bool is_kept = is_trusted ? status != TrialStatus::kWorse
                                    : wins_a_tie && gain.value > 1 / kWorthwhile && gain.interval.low > 0.95;
    return status != TrialStatus::kBetter && is_kept ? TrialStatus::kKept : status;
  };
  const Race rules{goal_.block_seconds, goal_.metric, seconds, wins_a_tie ? 1 / kWorthwhile : kWorthwhile};
  RaceResult result = race(*rival, holder(), rules);
  // A win must repeat in fresh processes. The luck of a process is greatest with several threads and short
  // runs.
  const bool is_short = holder().record().seconds_per_run < 0.02;
  const int repeats = is_trusted || !trial.detail.empty() || !rival->record().loaded.restarts_cheaply ? 0
                      : is_short ? (threads != threads_before ? 2 : 1)
                      : result.gain.interval.low < 1.05 && result.gain.value < 1.15 ? 1
                                                                                    : 0;
  for (int repeat = 0; repeat < repeats && is_taken(status_after(result.gain)); ++repeat) {
    holder_.reset();
    rival = std::make_unique<LatencyRunner>(candidate, kWarmupSeconds);
    const RaceResult again = race(*rival, holder(), rules);
    if (again.gain.value < result.gain.value || !is_taken(status_after(again.gain))) result = again;
  }
  trial.speedup = result.gain.value;
  if (trial.detail.empty()) trial.status = status_after(result.gain);
  if (&goal_ == &objective_of(Goal::kMemory))
    std::tie(trial.saved_bytes, trial.slowdown) = std::pair(result.gain.b - result.gain.a, result.slowdown);
}

bool Search::try_move(const Move& move, double seconds, bool is_revisit) {
  Subject candidate = best;
  move.apply(candidate.options);
  Trial trial{.change = join_for_shell(change_between(best, candidate)), .flags = flags_of(candidate)};
  if (trial.flags == flags_of(best) || (best.workload && trial.change.empty()) ||
      std::ranges::count(trials, trial.flags, &Trial::flags) > (is_revisit ? 1 : 0))
    return false;
  if (trial.change.empty()) trial.change = "without " + join_for_shell(change_between(candidate, best));
  try {
    const auto count_unknown = [](const LatencyRunner& runner) {
      return std::ranges::count(runner.record().loaded.notes, NoteCode::kUnknownConfig, &Note::code);
    };
    auto rival = std::make_unique<LatencyRunner>(candidate, kWarmupSeconds);
    if (count_unknown(*rival) > count_unknown(holder())) return false;  // this release lacks the setting
    // One that is too inexact is still timed, so that the user sees what a looser tolerance would buy.
    if (!checks_outputs || compare_outputs(*rival, holder(), trial))
      judge(move, candidate, rival, seconds, trial);
    if (is_taken(trial.status)) {
      best = std::move(candidate);
      if (!best.workload) best.options.session = rival->record().profile.sessions.front().settings;
      best_sessions = rival->record().profile.sessions;
      speedup *= trial.speedup.value_or(1);
      holder_ = std::move(rival);
    }
  } catch (const Error& error) {
    trial.status = TrialStatus::kFailed;
    trial.detail = best.workload ? without_quoted_inputs(error.what()) : error.what();
    holder_.reset();  // it may be the one that failed
  }
  return is_taken(trials.emplace_back(std::move(trial)).status);
}

Subject Search::with_moves(const std::function<bool(size_t)>& includes) const {
  Subject subject = baseline_;
  for (size_t at = 0; at < taken_.size(); ++at) {
    if (includes(at)) taken_[at].apply(subject.options);
  }
  return subject;
}

void Search::revisit(double seconds) {
  for (size_t early = 0; early + 1 < taken_.size(); ++early) {
    // The program's own runs judge a remedy.
    if (taken_[early].is_remedy && !best.options.command.empty()) continue;
    const RunOptions without = with_moves([&](size_t at) { return at != early; }).options;
    if (try_move({taken_[early].options, [&](RunOptions& run) { run = without; }, false, false,
                  taken_[early].options.front() != "threads"},
                 seconds, true))
      taken_.erase(taken_.begin() + static_cast<ptrdiff_t>(early--));
  }
}

std::vector<Subject> Search::runners_up() const {
  // Threads swing most from one process to the next, so those go first.
  std::vector<size_t> order(taken_.size() > 1 ? taken_.size() : 0);
  std::iota(order.rbegin(), order.rend(), 0);
  std::ranges::stable_partition(order, [&](size_t at) { return taken_[at].options.front() == "threads"; });
  std::vector<Subject> others;
  for (const size_t left_out : order) others.push_back(with_moves([&](size_t at) { return at != left_out; }));
  for (const size_t only : taken_.size() > 2 ? order : std::vector<size_t>())
    others.push_back(with_moves([&](size_t at) { return at == only; }));
  return others;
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
      if (left <= 0) return holder_.reset();
      if (try_move(moves[next], left / static_cast<double>(moves.size() - next + 2)))
        taken_.push_back(moves[next]);
      untried = std::min(untried, moves.size() - next - 1);
    }
    revisit((seconds - searching.seconds()) / 10);
  }
  holder_.reset();
}

}  // namespace ortprof
