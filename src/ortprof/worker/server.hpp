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
  nlohmann::json handle(const std::string& command, const nlohmann::json& argument);

 private:
  OrtLibrary& ort();
  Workspace& workspace_for(const Job& job);
  ProfilerReady start_profiler(const ProfilerRequest& request);
  Block time(const BlockRequest& request);
  Path save_optimized(const Job& job, const std::string& name);

  Path scratch_;
  Path library_;
  bool verbose_;
  std::optional<OrtLibrary> ort_;
  std::optional<Workspace> workspace_;
  PlainSession plain_;
  std::unique_ptr<NodeTimer> timer_;
};

}  // namespace ortprof
