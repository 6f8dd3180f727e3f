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

  Subject best;
  std::vector<Session> best_sessions;  ///< empty until a move has won
  double speedup = 1;                  ///< the product of the gains, so flattered by luck
  std::vector<Trial> trials;
  std::vector<Note> notes;
  bool checks_outputs = true;
  size_t untried = 0;

 private:
  void try_move(const Move& move, double seconds);
  /// Returns whether the outputs can be compared at all.
  bool compare_outputs(LatencyRunner& rival, LatencyRunner& holder, Trial& trial) const;
  Ratio race(LatencyRunner& rival, double seconds);
  LatencyRunner& holder();

  const Objective& goal_;
  double tolerance_;
  Rotation rotation_;  ///< over a few samples, so that each block of a race can hold them all
  std::optional<LatencyRunner> holder_;  ///< runs `best`
};

/// All its settings or, of a workload, its overrides.
std::vector<std::string> flags_of(const Subject& subject);

}  // namespace ortprof
