#pragma once

#include <nlohmann/json_fwd.hpp>

#include <deque>
#include <memory>
#include <optional>
#include <string>

#include "ortprof/worker/first_run.hpp"
#include "ortprof/worker/generation_loop.hpp"
#include "ortprof/worker/node_timer.hpp"
#include "ortprof/worker/tapped_session.hpp"
#include "ortprof/worker/workload.hpp"

namespace ortprof {

/// Carries out the commands that measure/worker_process.hpp describes.
class Server {
 public:
  Server(Path scratch, Path library, bool verbose)
      : scratch_(std::move(scratch)), library_(std::move(library)), verbose_(verbose) {}
  nlohmann::json handle(WorkerCommand command, const nlohmann::json& argument);

 private:
  struct LoadedModel {
    LoadedModel(OrtLibrary& ort, const Path& scratch, const Job& job) : workspace(ort, scratch, job) {}

    Workspace workspace;
    PlainSession plain;
    OutputComparison comparison;
  };

  OrtLibrary& ort();
  Loaded load(const Job& job);
  void interleave(std::vector<WorkloadStep> steps);
  Generated start_generation(const GenerationJob& job);
  std::vector<NamedTensors> outputs_at(uint32_t step);
  std::pair<LoadedModel&, uint32_t> model_and_sample(uint32_t step);
  std::vector<OutputDifference> finish_comparison();
  Workspace& workspace_for(const Job& job);
  NodeTimerReady start_node_timer(const NodeTimerRequest& request);
  SavedOutputs save_outputs(const Rotation& rotation, uint32_t turn);
  void compare_outputs(const Rotation& rotation, uint32_t turn, const Path& saved);
  Path save_trace(const Job& job, uint32_t runs);
  Block time(const BlockRequest& request);
  Path save_optimized(const Job& job, const std::string& name);

  Path scratch_;
  Path library_;
  bool verbose_;
  std::optional<OrtLibrary> ort_;
  std::deque<LoadedModel> models_;
  std::vector<WorkloadStep> steps_;  ///< if there are several models
  std::unique_ptr<Workload> workload_;
  GenerationLoop* generation_ = nullptr;  ///< the workload, if it is one
  std::unique_ptr<NodeTimer> timer_;
  std::unique_ptr<TappedSession> taps_;
};

}  // namespace ortprof
