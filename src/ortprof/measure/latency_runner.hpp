#pragma once

#include <memory>

#include "ortprof/measure/scheduler.hpp"
#include "ortprof/measure/subject.hpp"

namespace ortprof {

/// What a process with no instrument observed.
struct LatencyRecord {
  Subject subject;  ///< with its providers, inputs and hash settled
  Loaded loaded;
  Profile profile;  ///< with no node
  Pace pace;
  double seconds_per_run = 0;        ///< without any wait for the next request
  std::vector<double> reference_us;  ///< the median time in Run of each block with one caller

  std::shared_ptr<WorkerProcess> profiled_process;  ///< if `loaded.is_profiled`, for the nodes to be timed in

  /// Of a generation, whose whole is one run to `pace`, to a Block and to the scheduler.
  std::vector<LatencyRecord> sessions;
  StepsForNodes steps_for_nodes;  ///< of one of those

  /// A median needs that many. A generation is long, and holds many runs of its own.
  uint32_t fewest_runs(uint32_t usual) const { return sessions.empty() ? usual : usual * 3 / 5; }
  /// Each block starts with untimed runs for at least this long.
  double settling_seconds() const;
};

/// Measures a subject's latency block by block, in a process of its own.
class LatencyRunner final : public Contestant {
 public:
  /// Loads the model and warms it up: for that long, unless the options give a count.
  LatencyRunner(const Subject& subject, double warmup_seconds);

  /// Comes before the first `run`, and after any nodes are timed in this process.
  void end_profiling();

  /// Counts toward the latency, under the options' traffic.
  Block run(BlockRequest request) override;
  /// The same process, for blocks that only serve as the reference for an instrument's slowdown.
  Contestant& as_reference() { return reference_; }

  /// This process's outputs as side B, over one pass, or over its part from `first_turn` on.
  std::vector<OutputDifference> compare_outputs_with(LatencyRunner& a, Rotation rotation,
                                                     uint32_t first_turn = 0);
  WorkerProcess& worker() { return *worker_; }

  const LatencyRecord& record() const { return record_; }
  /// Ends the process, which frees its memory.
  LatencyRecord finish() &&;

 private:
  struct Reference final : Contestant {
    explicit Reference(LatencyRunner& of) : runner(of) {}
    Block run(BlockRequest request) override;
    LatencyRunner& runner;
  };

  /// Starts again after Ctrl-Z, whose pause would count as latency.
  Block time(BlockRequest request);
  /// Several sessions share the process, and take turns in the order that the program had.
  void load_together(const Subject& subject, const std::vector<Subject>& parts);
  /// Returns the first generation, unless the options ask for no run.
  std::optional<Block> load_generation(const Subject& subject, const std::vector<Subject>& parts);
  /// Returns the block, with one latency for each generation if it holds their steps.
  Block add_runs(Block block, RunRole role);
  void set_pace(double seconds_per_run);
  void warm_up(double seconds);

  std::shared_ptr<WorkerProcess> worker_;
  double warmup_seconds_;
  LatencyRecord record_;
  std::vector<uint32_t> source_of_sample_;  ///< if there are several sessions
  std::vector<double> log_typical_us_;      ///< of each counted block
  Reference reference_{*this};
};

}  // namespace ortprof
