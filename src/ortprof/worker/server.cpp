#include "ortprof/worker/server.hpp"

#include <nlohmann/json.hpp>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/resource_use.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/base/watcher.hpp"
#include "ortprof/graph/annotate.hpp"
#include "ortprof/graph/model_file.hpp"
#include "ortprof/graph/output_padding.hpp"
#include "ortprof/graph/tensors/element_type.hpp"
#include "ortprof/import/read_trace.hpp"
#include "ortprof/profile/json_fields.hpp"
#include "ortprof/profile/ort_names.hpp"
#include "ortprof/worker/handover.hpp"
#include "ortprof/worker/machine_peaks.hpp"
#include "ortprof/worker/model_edits.hpp"
#include "ortprof/worker/providers.hpp"
#include "ortprof/worker/sample_copies.hpp"

namespace ortprof {
namespace {

Profile annotate_trace(Profile profile, const Path& model) {
  if (check_model_file(model))
    fail("{} is in ORT's own format, which ortprof cannot map. Name the .onnx model.", model.string());
  annotate_by_name(profile, Outline(model).graph, model.parent_path());
  return profile;
}

std::map<std::string, std::string> free_dims(const Path& model) {
  std::map<std::string, std::string> names;
  const onnx::ModelProto outline = check_model_file(model) ? onnx::ModelProto() : read_model_outline(model);
  for (const auto& input : outline.graph().input()) {
    for (int axis = 0; const auto& dim : input.type().tensor_type().shape().dim()) {
      if (!dim.dim_param().empty()) names[input.name() + ":" + std::to_string(axis)] = dim.dim_param();
      ++axis;
    }
  }
  return names;
}

ModelSurvey survey(const Path& model) {
  if (check_model_file(model))
    fail("{} is in ORT's own format, which cannot be rewritten. Name the .onnx model.", model.string());
  return survey_model(Outline(model).graph, model);
}

nlohmann::json for_host(const std::vector<NamedTensors>& outputs) {
  nlohmann::json list = nlohmann::json::array();
  for (const NamedTensors& output : outputs) {
    nlohmann::json& tensors = list.emplace_back(nlohmann::json{{"name", output.name}})["tensors"];
    for (const HostTensor& tensor : output.tensors)
      tensors.push_back({{"type", element_type(tensor.type).name},
                         {"dims", tensor.dims},
                         {"bytes", tensor.bytes},
                         {"strings", tensor.strings}});
  }
  return list;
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
  return (models_.empty() ? models_.emplace_back(ort(), scratch_, job) : models_.front()).workspace;
}

Loaded Server::load(const Job& job) {
  LoadedModel& model = models_.emplace_back(ort(), scratch_, job);
  model.plain = start_plain_session(model.workspace);
  if (!job.create_only)
    workload_ = std::make_unique<SampleWorkload>(*model.plain.session, model.workspace.inputs());
  return model.plain.loaded;
}

void Server::interleave(std::vector<WorkloadStep> steps) {
  std::vector<SampleWorkload> sessions;
  for (LoadedModel& model : models_) sessions.emplace_back(*model.plain.session, model.workspace.inputs());
  steps_ = std::move(steps);
  workload_ = std::make_unique<InterleavedWorkload>(std::move(sessions), steps_);
}

Generated Server::start_generation(const GenerationJob& job) {
  std::vector<GenerationLoop::Model> models;
  for (LoadedModel& model : models_) models.push_back({model.plain.session.get(), model.workspace.graph()});
  auto loop = std::make_unique<GenerationLoop>(ort(), std::move(models), job);
  generation_ = loop.get();
  workload_ = std::move(loop);
  const uint32_t steps = generation_->steps();
  Block first_pass = time({.min_runs = steps, .max_runs = steps, .rotation = {steps, steps}});
  Generated generated = generation_->describe();
  generated.first_pass = std::move(first_pass);
  return generated;
}

std::vector<NamedTensors> Server::outputs_at(uint32_t step) {
  if (generation_ != nullptr) return generation_->outputs_for(step);
  const auto [model, sample] = model_and_sample(step);
  return outputs_of(*model.plain.session, model.workspace.inputs(), sample);
}

std::pair<Server::LoadedModel&, uint32_t> Server::model_and_sample(uint32_t step) {
  const WorkloadStep found = steps_.empty() ? WorkloadStep{0, step} : steps_[step];
  return {models_[found.session], found.sample};
}

std::vector<OutputDifference> Server::finish_comparison() {
  std::vector<OutputDifference> differences;
  for (LoadedModel& model : models_) {
    for (OutputDifference& output : model.comparison.finish()) {
      if (!steps_.empty()) output.name += " of " + model.workspace.job.name;
      differences.push_back(std::move(output));
    }
  }
  return differences;
}

NodeTimerReady Server::start_node_timer(const NodeTimerRequest& request) {
  Workspace& workspace = workspace_for(request.job);
  timer_ = request.instrument == Instrument::kProbe
               ? start_probes(workspace, request.rotation, request.probed_folder)
               : start_ort_profiler(workspace, request.warmup, request.rotation,
                                    models_.front().plain.session.get());
  return timer_->ready;
}

SavedOutputs Server::save_outputs(const Rotation& rotation, uint32_t turn) {
  // Held outputs add to the peak memory that this process reports.
  constexpr size_t kEnoughBytes = 1 << 20;
  constexpr size_t kBytesPerTensor = 1000;
  RunOutputs outputs;
  for (size_t bytes = 0; turn < rotation.in_turn && bytes < kEnoughBytes; ++turn) {
    for (const NamedTensors& output : outputs.emplace_back(outputs_at(rotation.sample_at(turn)))) {
      for (const HostTensor& tensor : output.tensors) bytes += kBytesPerTensor + tensor.bytes.size();
    }
    report_progress("Comparing outputs", 0);
  }
  write_outputs(outputs, scratch_ / "outputs");
  return {(scratch_ / "outputs").string(), turn};
}

void Server::compare_outputs(const Rotation& rotation, uint32_t turn, const Path& saved) {
  for (const std::vector<NamedTensors>& theirs : read_outputs(saved)) {
    const uint32_t step = rotation.sample_at(turn++);
    const std::vector<NamedTensors> own = outputs_at(step);
    const auto [model, sample] = model_and_sample(step);
    if (generation_ != nullptr) {
      model.comparison.add(theirs, own);
      generation_->follow(theirs);
    } else {
      SampleInputs& inputs = model.workspace.inputs();
      model.comparison.add(
          theirs, own, find_padding(model.workspace.graph(), read_matrices(*inputs.inputs_of(sample)), own),
          inputs.name_of(sample));
    }
    report_progress("Comparing outputs", 0);
  }
}

Path Server::save_trace(const Job& job, uint32_t runs) {
  return timer_ && !timer_->trace.empty() ? timer_->trace : record_trace(workspace_for(job), runs);
}

Block Server::time(const BlockRequest& request) {
  const PlainSession& plain = models_.back().plain;
  const bool times_nodes = timer_ && (!plain.session || plain.session->is_profiling());
  Block block = times_nodes ? timer_->time(request) : time_block(*workload_, request);
  const ResourceUse use = resource_use();
  const ProcessMemory& first = plain.loaded.source.memory;
  block.memory = {first.loaded_bytes, use.resident_bytes, use.peak_resident_bytes, first.runtime_bytes,
                  plain.session ? plain.session->arena_bytes() : 0};
  return block;
}

Path Server::save_optimized(const Job& job, const std::string& name) {
  const Path model = scratch_ / "saved" / name;
  std::filesystem::create_directory(model.parent_path());
  Workspace& workspace = workspace_for(job);
  workspace.open(workspace.saving(model));
  return model;
}

nlohmann::json Server::handle(WorkerCommand command, const nlohmann::json& argument) {
  using enum WorkerCommand;
  switch (command) {
    case kLoad: return load(argument);
    case kInterleave: interleave(argument); return {};
    case kStartGeneration: return start_generation(argument);
    case kEndProfiling: return read_startup(models_.front().plain.session->end_profiling());
    case kStartNodeTimer: return start_node_timer(argument);
    case kTime: return time(argument);
    case kCollect: return timer_->collect();
    case kSaveOutputs: return save_outputs(argument["rotation"], argument["turn"]);
    case kCompareOutputs:
      compare_outputs(argument["rotation"], argument["turn"], argument["file"].get<std::string>());
      return {};
    case kFinishComparison: return finish_comparison();
    case kSaveTrace: return save_trace(argument["job"], argument["runs"]).string();
    case kSaveOptimized: return save_optimized(argument["job"], argument["name"]).string();
    case kMeasurePeaks: return measure_peaks(ort(), scratch_, argument);
    case kDescribe: ort().register_plugins(argument); return describe_runtime(ort());
    case kWeightFiles: return weight_files(argument);
    case kFreeDims: return free_dims(argument.get<std::string>());
    case kAnnotate: return annotate_trace(argument["profile"], argument["model"].get<std::string>());
    case kStartTaps:
      taps_ = std::make_unique<TappedSession>(workspace_for(argument["job"]), argument["rotation"],
                                              argument["runs"]);
      return taps_->traced();
    case kRunTaps: return taps_->run(argument);
    case kFinishTaps: return taps_->finish();
    case kReadOutputs: return for_host(outputs_at(argument));
    case kChooseSamples:
      return choose_samples(models_.front().workspace.inputs().plans(), argument["order"],
                            argument["to_write"], argument["folder"].get<std::string>());
    case kRegroupSamples:
      return regroup_samples(models_.front().workspace.inputs().plans(), argument["rotation"],
                             argument["how"], argument["folder"].get<std::string>());
    case kSurvey: return survey(argument.get<std::string>());
    case kEditModel:
      edit_model(argument["model"].get<std::string>(), argument["edits"],
                 argument["destination"].get<std::string>());
      return {};
    case kUnknown: break;
  }
  fail("the worker is of another version of ortprof. Install ortprof again.");
}

}  // namespace ortprof
