#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "ortprof/measure/options.hpp"
#include "ortprof/measure/runtime_search.hpp"
#include "ortprof/measure/worker_process.hpp"

namespace ortprof {

/// One way to run one model.
struct Subject {
  RunOptions options;
  InputRequest inputs;
  RuntimeChoice runtime;
  std::string like;             ///< the recipe of inputs to copy
  std::optional<double> batch;  ///< once measured, the size of its batch axis, if it has one

  /// Checks the options, and finds the runtime.
  static Subject from(const RunOptions& options, InputRequest inputs);
};

/// Measures a subject block by block, in one process with no profiler and one with.
class Recorder {
 public:
  /// Loads the model and runs it once.
  explicit Recorder(const Subject& subject);

  /// Runs until `seconds` have passed, unless the options give a count.
  void warm_up(double seconds);
  /// Counts toward the latency, under the options' traffic.
  const Block& time(BlockRequest request);
  /// Only serves as the reference for the profiler's slowdown.
  void time_reference(BlockRequest request);

  /// Does nothing if the method is "none".
  void start_profiler();
  /// Takes at most `share` of the profiler's room for runs.
  void time_nodes(BlockRequest request, double share);
  bool is_profiling() const { return profiler_ != nullptr; }
  const std::string& profiler_method() const { return ready_.method; }

  /// Frees the memory of the process with no profiler. No more plain runs may follow.
  void release_plain() { plain_.reset(); }
  Profile finish();

  const Loaded& loaded() const { return loaded_; }
  const Measurement& measurement() const { return measurement_; }
  /// The best guess so far.
  double seconds_per_run() const { return seconds_per_run_; }
  /// The same, or the interval between requests if that is longer.
  double seconds_per_request() const {
    return std::max(seconds_per_run_, measurement_.traffic.interval_seconds());
  }
  /// Each block starts with untimed runs for at least this long.
  double settling_seconds() const;
  WorkerProcess& plain() { return *plain_; }
  /// For files that need a session of their own. Call after `finish`.
  WorkerProcess& spare();
  /// The job that repeats this subject, with its providers and inputs settled.
  Job settled_job() const;

 private:
  std::unique_ptr<WorkerProcess> start_worker() const;
  /// Starts again after Ctrl-Z, whose pause would count as latency.
  Block time_plain(const BlockRequest& request);
  void add_warm_up(const BlockRequest& request);
  /// Returns why it failed, if it did. Even a crash leaves the other method to try.
  std::string try_profiler(const std::string& method);

  Subject subject_;
  std::unique_ptr<WorkerProcess> plain_;
  std::unique_ptr<WorkerProcess> profiler_;
  Loaded loaded_;
  ProfilerReady ready_;
  Measurement measurement_;
  Block last_block_;
  double seconds_per_run_ = 0;
  uint32_t profiled_runs_ = 0;
  std::vector<double> timed_medians_, reference_medians_, profiled_medians_;
};

double median_of(const Block& block);

}  // namespace ortprof
