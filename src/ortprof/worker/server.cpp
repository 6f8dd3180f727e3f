#include "ortprof/worker/server.hpp"

#include <nlohmann/json.hpp>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/resource_use.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/graph/annotate.hpp"
#include "ortprof/graph/model_file.hpp"
#include "ortprof/graph/output_padding.hpp"
#include "ortprof/worker/handover.hpp"
#include "ortprof/worker/machine_peaks.hpp"
#include "ortprof/worker/providers.hpp"

namespace ortprof {
namespace {

Profile annotate_trace(Profile profile, const Path& model) {
  if (check_model_file(model))
    fail("{} is in ORT's own format, which ortprof cannot map. Name the .onnx model.", model.string());
  annotate_by_name(profile, Outline(model).graph, model.parent_path());
  return profile;
}

/// For each model, the files that hold its weights. A file that is no model has none.
std::vector<std::vector<std::string>> weight_files(const std::vector<std::string>& models) {
  std::vector<std::vector<std::string>> files;
  for (const std::string& model : models) {
    std::vector<Path> own;
    try {
      own = Outline(model).graph.external_files(model);
    } catch (const Error&) {
      own.clear();
    }
    files.emplace_back(own.begin(), own.end());
  }
  return files;
}

}  // namespace

OrtLibrary& Server::ort() { return ort_ ? *ort_ : ort_.emplace(library_, verbose_); }

Workspace& Server::workspace_for(const Job& job) {
  return workspace_ ? *workspace_ : workspace_.emplace(ort(), scratch_, job);
}

ProfilerReady Server::start_profiler(const ProfilerRequest& request) {
  Workspace& workspace = workspace_for(request.job);
  timer_ =
      request.method == "probe" ? start_probes(workspace) : start_ort_profiler(workspace, request.warmup);
  return timer_->ready;
}

Block Server::time(const BlockRequest& request) {
  Block block = timer_ ? timer_->time(request) : time_block(*plain_.session, request);
  const ResourceUse use = resource_use();
  block.memory = {plain_.loaded_bytes, use.resident_bytes, use.peak_resident_bytes};
  return block;
}

Path Server::save_optimized(const Job& job, const std::string& name) {
  const Path model = scratch_ / "saved" / name;
  std::filesystem::create_directory(model.parent_path());
  Workspace& workspace = workspace_for(job);
  workspace.open(workspace.saving(model));
  return model;
}

nlohmann::json Server::handle(const std::string& command, const nlohmann::json& argument) {
  if (command == "load") return (plain_ = start_plain_session(workspace_for(argument))).loaded;
  if (command == "start_profiler") return start_profiler(argument);
  if (command == "time") return time(argument);
  if (command == "collect") return timer_->collect();
  if (command == "save_optimized") return save_optimized(argument["job"], argument["name"]).string();
  if (command == "save_trace") {
    return (timer_ && !timer_->trace.empty() ? timer_->trace
                                             : record_trace(workspace_for(argument["job"]), argument["runs"]))
        .string();
  }
  if (command == "save_outputs") {
    write_outputs(plain_.session->run_for_outputs(), scratch_ / "outputs");
    return (scratch_ / "outputs").string();
  }
  if (command == "compare_outputs") {
    const std::vector<NamedTensors> own = plain_.session->run_for_outputs();
    return compare_outputs(read_outputs(argument.get<std::string>()), own,
                           find_padding(workspace_->graph(), read_matrices(workspace_->feeds), own));
  }
  if (command == "weight_files") return weight_files(argument);
  if (command == "measure_peaks") return measure_peaks(ort(), scratch_, argument);
  if (command == "annotate") return annotate_trace(argument["profile"], argument["model"].get<std::string>());
  if (command != "describe") fail("the worker is of another version of ortprof. Install ortprof again.");
  ort().register_plugins(argument);
  return describe_runtime(ort());
}

}  // namespace ortprof
