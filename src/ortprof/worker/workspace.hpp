#pragma once

#include <memory>
#include <optional>
#include <string>

#include "ortprof/graph/annotate.hpp"
#include "ortprof/graph/graph_index.hpp"
#include "ortprof/worker/compile_cache.hpp"
#include "ortprof/worker/inference_session.hpp"
#include "ortprof/worker/providers.hpp"
#include "ortprof/worker/sample_inputs.hpp"

namespace ortprof {

/// A model's graph without its weights.
struct Outline {
  explicit Outline(const Path& path);
  Outline(const Outline&) = delete;
  Outline& operator=(const Outline&) = delete;
  onnx::ModelProto model;
  GraphIndex graph;
};

/// What all sessions of one job share.
class Workspace {
 public:
  Workspace(OrtLibrary& library, Path scratch_folder, Job for_job);

  /// A session on the user's model. A failure names its cause. If the first one fails because a provider has
  /// no device, the job goes on with the next that the user named.
  std::unique_ptr<InferenceSession> open(const SessionExtras& extras);

  /// Also switches ORT's profiler on, and saves the optimised model under `name` unless that is empty.
  SessionExtras tracing(const std::string& name = "");
  SessionExtras saving(const Path& optimized_model) const;

  /// Fails if ORT could not write all of it.
  Path checked_whole(const Path& trace) const;
  /// Reads the one session's trace that this process wrote, and deletes it unless `keep`.
  Profile read_own_trace(const Path& trace, bool keep = false) const;

  /// Maps a profile of the job's inputs to the user's model, and counts its work. See `ortprof::annotate`.
  void annotate(Profile& profile, const GraphIndex& optimised, std::span<const uint32_t> profiled,
                const Rotation& rotation, const Path& weights_folder = {});

  /// That of `use_inputs`, or else of the job's inputs to copy.
  SampleInputs& inputs();
  void use_inputs(std::vector<InputPlan> plans) {
    inputs_ = std::make_unique<SampleInputs>(ort, std::move(plans), job.shared_buffers);
  }

  /// Null for a model in ORT's own format.
  const GraphIndex* graph() const { return outline_ ? &outline_->graph : nullptr; }

  /// Whether a fresh process would start without compiling the graph again.
  bool restarts_cheaply() const { return cache_->is_ready(); }

  OrtLibrary& ort;
  const Path scratch;
  Job job;
  std::vector<Note> notes;  ///< on the settings

 private:
  /// Returns whether the providers changed.
  bool choose_providers(ProviderCheck check);

  const std::vector<ProviderRequest> requested_;
  bool has_checked_devices_ = false;
  uint64_t weight_bytes_ = 0;
  std::unique_ptr<CompileCache> cache_;
  std::optional<Outline> outline_;
  std::unique_ptr<SampleInputs> inputs_;
  int traces_ = 0;
};

}  // namespace ortprof
