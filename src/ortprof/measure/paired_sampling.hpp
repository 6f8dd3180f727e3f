#pragma once

#include <array>
#include <functional>

#include "ortprof/measure/subject.hpp"

namespace ortprof {

struct PairingPlan {
  double seconds = 2;                      ///< of timed runs, for each side
  std::optional<uint32_t> runs;            ///< instead of `seconds`
  std::optional<double> deadline_seconds;  ///< start no pair of processes that would end later
  bool may_shorten = false;                ///< if the first pair shows a change far beyond any noise
  uint32_t fewest_runs = 10;               ///< however long they take
  double block_seconds = 0.01;
  bool with_nodes = true;
  bool compares_outputs = true;
  bool with_accuracy = false;
  /// What is compared, for one block. Less is better.
  std::function<double(const Block&)> metric = &Block::typical_us;
};

struct PairedRuns {
  std::array<Profile, 2> profiles;  ///< with a source for each process
  /// For each pair of processes, the geometric mean of the metric over its blocks. With only one pair, for
  /// each of a few stretches of them.
  std::array<std::vector<double>, 2> values;
  std::vector<OutputDifference> outputs;
  std::optional<Accuracy> accuracy;
};

/// Times two subjects on the same inputs, in shuffled blocks, in one fresh pair of processes after
/// another, so that neither drift nor the luck of one process's memory layout looks like a change. If a fresh
/// process would compile the graph again, there is one pair.
PairedRuns run_in_pairs(Subject a, Subject b, const PairingPlan& plan);

}  // namespace ortprof
