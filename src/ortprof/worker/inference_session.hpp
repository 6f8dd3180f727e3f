#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ortprof/worker/values.hpp"

namespace ortprof {

/// What ortprof itself needs from a session, beyond the user's settings.
struct SessionExtras {
  Path trace_prefix;           ///< switches ORT's profiler on
  Path optimized_model;        ///< where to save it
  bool weights_apart = false;  ///< in a file beside that
  const Ort::CustomOpDomain* custom_ops = nullptr;
};

/// An InferenceSession with its inputs.
class InferenceSession {
 public:
  /// `settings` hold settled providers. Throws Ort::Exception if ORT rejects the model.
  InferenceSession(OrtLibrary& ort, const Path& model, const SessionSettings& settings, const SessionExtras& extras);

  /// `feeds` must outlive its use. With `bind`, they are copied to the provider's device once.
  void set_feeds(const Feeds& feeds, bool bind);

  /// One request, whose outputs are dropped. Each concurrent caller has a number, below the last
  /// `set_callers`.
  void run(size_t caller = 0);
  void set_callers(size_t count);
  std::vector<NamedTensors> run_for_outputs();
  std::vector<Ort::Value> run_unbound();
  std::vector<NamedTensors> read_outputs(const std::vector<Ort::Value>& values) const;

  /// Switches ORT's profiler off, and returns its trace.
  Path end_profiling();

  const Ort::Session& ort_session() const { return session_; }

 private:
  Ort::Session session_{nullptr};
  Ort::RunOptions run_options_;
  std::vector<std::string> output_names_;
  std::vector<const char*> input_pointers_, output_pointers_;
  const Feeds* feeds_ = nullptr;
  std::optional<int> cuda_device_;
  bool bind_ = false;
  std::vector<Ort::IoBinding> bindings_;
};

}  // namespace ortprof
