#pragma once

#include "ortprof/measure/subject.hpp"
#include "ortprof/profile/counterparts.hpp"

namespace ortprof {

/// A model whose inner tensors can be read and replaced, in a process of its own.
struct TappedModel {
  /// `subject` has its inputs settled. Those `runs` show its nodes, their types and their rough times.
  TappedModel(const Subject& subject, const Rotation& rotation, uint32_t runs);

  WorkerProcess worker;
  Profile traced;
};

/// Each node's error over the samples of `rotation`. It stops early once `seconds` have passed.
Accuracy compare_nodes(TappedModel& a, TappedModel& b, const Rotation& rotation, double seconds,
                       std::vector<Note>& notes);

/// What it would cost and gain to let B do one of A's pieces of work.
struct NodeTrade {
  std::vector<std::string> source_nodes;  ///< of A
  double effect = 0;                      ///< the error in A's outputs if B did only this piece
  std::array<double, 2> time_us{};        ///< under ORT's profiler
};

/// Takes about `seconds`. If that leaves no run of A for each piece, its own error stands in for its effect.
std::vector<NodeTrade> weigh_nodes(TappedModel& a, TappedModel& b, const Rotation& rotation, double seconds);

}  // namespace ortprof
