#pragma once

#include <nlohmann/json_fwd.hpp>

#include <memory>
#include <optional>
#include <string>

#include "ortprof/worker/first_run.hpp"
#include "ortprof/worker/node_timer.hpp"

namespace ortprof {

/// Carries out the commands that measure/worker_process.hpp describes.
class Server {
 public:
  Server(Path scratch, Path library, bool verbose)
      : scratch_(std::move(scratch)), library_(std::move(library)), verbose_(verbose) {}
  nlohmann::json handle(WorkerCommand command, const nlohmann::json& argument);

 private:
  OrtLibrary& ort();
  Workspace& workspace_for(const Job& job);
  NodeTimerReady start_node_timer(const NodeTimerRequest& request);
  std::vector<NamedTensors> outputs_of(uint32_t sample);
  SavedOutputs save_outputs(const Rotation& rotation, uint32_t turn);
  void compare_outputs(const Rotation& rotation, uint32_t turn, const Path& saved);
  Path save_trace(const Job& job, uint32_t runs);
  Block time(const BlockRequest& request);
  Path save_optimized(const Job& job, const std::string& name);

  Path scratch_;
  Path library_;
  bool verbose_;
  std::optional<OrtLibrary> ort_;
  std::optional<Workspace> workspace_;
  PlainSession plain_;
  std::unique_ptr<NodeTimer> timer_;
  OutputComparison comparison_;
};

}  // namespace ortprof
