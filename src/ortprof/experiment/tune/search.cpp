#include "ortprof/experiment/tune/search.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/units.hpp"

namespace ortprof {
namespace {

/// Less than this is within the luck of one process.
constexpr double kWorthwhile = 1.015;
constexpr double kWarmupSeconds = 0.03;

bool wins(const Ratio& gain) { return gain.value > kWorthwhile && gain.interval.low > 1; }

const char* status_of(const Ratio& gain) {
  if (wins(gain)) return "better";
  if (std::abs(std::log(gain.value)) < 2 * std::log(kWorthwhile)) return "no gain";
  return gain.value < 1 && (gain.interval.high < 1 || !gain.has_interval()) ? "worse" : "unclear";
}

}  // namespace

std::vector<std::string> flags_of(const RunOptions& options, const RunOptions& base) {
  std::vector<std::string> flags = to_flags(options.session, base.session);
  if (options.traffic.concurrency != base.traffic.concurrency)
    flags.insert(flags.end(), {"--concurrency", std::to_string(options.traffic.concurrency)});
  return flags;
}

Search::Search(const Subject& baseline, const Goal& goal, double tolerance)
    : best(baseline), goal_(goal), tolerance_(tolerance) {}

/// The candidate's speed-up. It stops as soon as the candidate clearly wins, or cannot.
Ratio Search::race(const Subject& candidate, double seconds, Trial& trial) {
  if (!holder_) holder_.emplace(best).warm_up(kWarmupSeconds);
  Recorder rival(candidate);
  for (const OutputDifference& output : checks_outputs
                                            ? rival.plain().compare_outputs(scratch_.path() / "outputs")
                                            : std::vector<OutputDifference>()) {
    if (output.agrees_within(tolerance_)) continue;
    trial.status = "outputs differ";
    trial.detail =
        output.mismatch.empty()
            ? output.is_discrete.value_or(false)
                  ? fmt::format("{} differs in {} of its elements.", output.name, format_share(output.size()))
                  : fmt::format(
                        "{} has a relative error of {:.2g}. If that is acceptable, raise --tolerance.",
                        output.name, output.size())
            : output.name + ": " + output.mismatch;
    return {};
  }
  rival.warm_up(kWarmupSeconds);
  const std::array<Recorder*, 2> sides{&rival, &*holder_};
  std::array<std::vector<double>, 2> values;
  constexpr size_t kFewestRounds = 3;
  constexpr size_t kMostRounds = 40;
  const Stopwatch racing;
  for (size_t round = 1;; ++round) {
    for (const size_t side : {round % 2, 1 - round % 2})
      values[side].push_back(goal_.metric(sides[side]->time({.seconds = goal_.block_seconds})));
    const Ratio gain = ratio_of(values[0], values[1], true);
    const bool is_lost = gain.value < 0.6 || (round >= kFewestRounds && gain.interval.high < kWorthwhile);
    const bool is_won = round >= 2 * kFewestRounds && gain.interval.low > kWorthwhile;
    if (is_lost || is_won || round == kMostRounds || (round >= kFewestRounds && racing.seconds() > seconds))
      return gain;
  }
}

void Search::try_move(const Move& move, double seconds) {
  Subject candidate = best;
  move.apply(candidate.options);
  Trial trial{.change = join_for_shell(flags_of(candidate.options, best.options)),
              .flags = flags_of(candidate.options)};
  if (trial.flags == flags_of(best.options) || std::ranges::count(trials, trial.flags, &Trial::flags) > 0)
    return;
  if (trial.change.empty()) trial.change = "without --config " + move.options.back();
  try {
    Ratio gain = race(candidate, seconds, trial);
    if (wins(gain) && gain.interval.low < 1.15) {  // a narrow win must repeat in fresh processes
      holder_.reset();
      gain = race(candidate, seconds, trial);
    }
    if (trial.status.empty()) {
      trial.speedup = gain.value;
      trial.status = status_of(gain);
    }
    if (wins(gain)) {
      best = std::move(candidate);
      speedup *= gain.value;
      holder_.reset();
    }
  } catch (const Error& error) {
    trial.status = "failed";
    trial.detail = error.what();
    holder_.reset();  // it may be the one that failed
  }
  trials.push_back(std::move(trial));
}

void Search::run(const std::vector<Move>& moves, double seconds) {
  const Stopwatch searching;
  untried = moves.size();
  WorkerProcess& baseline = holder_.emplace(best).plain();
  copy_atomically(baseline.save_outputs(), scratch_.path() / "outputs");
  holder_->warm_up(kWarmupSeconds);
  checks_outputs = !holder_->loaded().is_random &&
                   outputs_agree(baseline.compare_outputs(scratch_.path() / "outputs"), tolerance_);
  if (!checks_outputs)
    notes.push_back(
        {"outputs-unchecked",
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
