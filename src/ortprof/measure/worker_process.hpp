#pragma once

#include <string>
#include <vector>

#include "ortprof/base/process.hpp"
#include "ortprof/base/scratch_folder.hpp"
#include "ortprof/measure/options.hpp"
#include "ortprof/measure/protocol.hpp"

namespace ortprof {

struct WorkerOptions {
  Path runtime;  ///< ORT's library; `annotate` and `weight_files` need none
  double timeout_seconds = 600;
  bool verbose = false;
  std::string_view timeout_option = "--timeout";  ///< the one that set the limit
};

/// A process that holds one session. It is suspended between calls, so it takes no time from
/// another that is being timed. A crash or a hang in it becomes an Error.
class WorkerProcess {
 public:
  explicit WorkerProcess(WorkerOptions options);

  /// Creates a session with no profiler, chooses inputs, and runs once.
  Loaded load(const Job& job);
  /// After a `load` for each of several sessions. From then on, a sample's number is that of a step.
  void interleave(const std::vector<WorkloadStep>& steps);
  /// After a `load` that only creates each session. It generates once. From then on, a sample's number is
  /// that of a step, and outputs are compared token by token.
  Generated start_generation(const GenerationJob& job);
  /// If `Loaded::is_profiled`. Returns the part of the start that went to loading, which only the trace
  /// tells.
  std::optional<double> end_profiling();
  /// Instead of `load`, creates a session whose nodes are timed. After it, takes the one that is profiled.
  NodeTimerReady start_node_timer(const NodeTimerRequest& request);
  Block time(const BlockRequest& request);
  /// Ends `start_node_timer`.
  Collected collect();

  // Each of these leaves files in a folder of the worker's, and returns the main one.
  /// From `first_turn` on, until the pass ends or the file is large.
  SavedOutputs save_outputs(const Rotation& rotation, uint32_t first_turn);
  Path save_trace(const Job& job, uint32_t runs);
  Path save_optimized(const Job& job, const std::string& file_name);

  /// Adds this worker's outputs as side B, against those that another saved, to the comparison.
  void compare_outputs(const Rotation& rotation, uint32_t first_turn, const std::string& saved);
  std::vector<OutputDifference> finish_comparison();
  /// Instead of `load`, creates a session whose inner tensors can be read and replaced. Returns `runs` runs
  /// under ORT's profiler, whose nodes name those tensors.
  Profile start_taps(const Job& job, const Rotation& rotation, uint32_t runs);
  SavedTensors run_taps(const TapRequest& request);
  TapFindings finish_taps();

  /// These three follow `load`.
  Feeds read_outputs(uint32_t sample);
  /// Copies the first `to_write` of those samples into `folder`.
  ChosenSamples choose_samples(const std::vector<uint32_t>& order, uint32_t to_write, const Path& folder);

  /// Puts the items of these samples into other batches, under `folder`. Returns a folder for each,
  /// and two more: the first and the last item of the first sample, alone.
  std::vector<std::string> regroup_samples(const Rotation& rotation, Regrouping how, const Path& folder);

  ModelSurvey survey(const Path& model);
  /// Weights that lie in other files go to one beside `destination`.
  void edit_model(const Path& model, const std::vector<Rewrite>& edits, const Path& destination);

  MachinePeaks measure_peaks(int threads);
  RuntimeDetails describe(const std::vector<std::string>& plugins);
  /// For each model, the other files that hold its weights.
  std::vector<std::vector<std::string>> weight_files(const std::vector<std::string>& models);
  /// The name of each free dimension, by "INPUT:AXIS".
  std::map<std::string, std::string> free_dims(const Path& model);
  /// Returns `profile` with its nodes mapped to `model` by name.
  Profile annotate(const Profile& profile, const Path& model);

 private:
  /// `activity` completes "while ...".
  nlohmann::json call(WorkerCommand command, const nlohmann::json& argument, std::string_view activity);

  WorkerOptions options_;
  ScratchFolder scratch_;
  ChildProcess process_;
};

}  // namespace ortprof
