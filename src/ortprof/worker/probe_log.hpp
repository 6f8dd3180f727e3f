#pragma once

#include <span>
#include <vector>

#include "ortprof/graph/execution.hpp"
#include "ortprof/measure/block.hpp"
#include "ortprof/worker/probe_op.hpp"

namespace ortprof {

/// Turns the firings of each probed run into calls.
class ProbeLog {
 public:
  /// `traced` is one pass of the unprobed graph under ORT's profiler, which lends names and shapes.
  ProbeLog(const GraphIndex& graph, const Execution& execution, Profile traced, const Rotation& rotation);

  void add_run(const Firings& firings, uint64_t turn, Clock::time_point start, Clock::time_point end);
  /// Keeps the timeline of the run just added, as a candidate for the typical one.
  void keep_timeline(const Firings& firings);

  struct Result {
    Profile profile;
    std::vector<uint32_t> profiled;  ///< the profile's number for each of the graph's nodes
    double probe_cost_us;
  };
  Result finish() &&;

 private:
  struct ProbedCall {
    uint32_t node = 0;
    double start_us = 0;
    double duration_us = 0;
    double self_us = 0;
    double waited_us = 0;
  };
  /// Hands each call to `on_call`, with the probes' cost taken out.
  void replay(const Firings& firings, double cost_us, const auto& on_call);
  uint32_t number_of(uint32_t node);
  double between_us(const Firing& first, const Firing& last) const {
    return static_cast<double>(last.ticks - first.ticks) * microseconds_per_tick_;
  }

  const GraphIndex& graph_;
  const Execution& execution_;
  Profile traced_;
  Rotation rotation_;
  Profile profile_;
  std::vector<uint32_t> profiled_;
  std::vector<uint32_t> first_shapes_;
  std::vector<double> costs_;
  std::vector<std::optional<ProbedCall>> open_;  ///< for each control-flow node that is running
  Clock::time_point origin_ = Clock::now();
  double microseconds_per_tick_ = 0;
};

}  // namespace ortprof
