#pragma once

#include <vector>

#include "ortprof/base/stopwatch.hpp"
#include "ortprof/experiment/tune/goal.hpp"
#include "ortprof/experiment/tune/search_space.hpp"
#include "ortprof/measure/latency_runner.hpp"

namespace ortprof {

/// Tries one move at a time against the best settings so far, and keeps each that clearly wins.
class Search {
 public:
  Search(const Subject& baseline, const Objective& goal, double tolerance);

  /// Goes through the moves again while that gains, for at most `seconds`. What was found stays
  /// here if it is interrupted.
  void run(const std::vector<Move>& moves, double seconds);

  /// What to fall back on if `best` does not hold up: the same without each of its changes, and each change
  /// alone.
  std::vector<Subject> runners_up() const;

  Subject best;
  std::vector<Session> best_sessions;  ///< empty until a move has won
  double speedup = 1;                  ///< the product of the gains, so flattered by luck
  std::vector<Trial> trials;
  std::vector<Note> notes;
  bool checks_outputs = true;
  size_t untried = 0;

 private:
  /// Returns whether it was taken.
  bool try_move(const Move& move, double seconds, bool is_revisit = false);
  /// An early change may have won by luck, or may no longer help.
  void revisit(double seconds);
  Subject with_moves(const std::function<bool(size_t)>& includes) const;
  void judge(const Move& move, const Subject& candidate, std::unique_ptr<LatencyRunner>& rival,
             double seconds, Trial& trial);
  /// Returns whether the outputs can be compared at all.
  bool compare_outputs(LatencyRunner& rival, LatencyRunner& holder, Trial& trial) const;
  LatencyRunner& holder();

  const Objective& goal_;
  double tolerance_;
  Rotation rotation_;  ///< over a few samples, so that each block of a race can hold them all
  const Subject baseline_;
  std::vector<Move> taken_;
  std::unique_ptr<LatencyRunner> holder_;  ///< runs `best`
};

/// All its settings or, of a workload, its overrides.
std::vector<std::string> flags_of(const Subject& subject);

}  // namespace ortprof
