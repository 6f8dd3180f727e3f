#pragma once

#include <memory>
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
  bool io_binding = false;
};

/// An InferenceSession with its inputs.
class InferenceSession {
 public:
  /// `settings` hold settled providers. Throws Ort::Exception if ORT rejects the model.
  InferenceSession(OrtLibrary& ort, const Path& model, const SessionSettings& settings,
                   const SessionExtras& extras);

  /// Each concurrent caller has a number, below the last count given here.
  void set_callers(size_t count);
  /// For a caller's next runs. With IO binding, this copies them to the provider's device.
  void feed(std::shared_ptr<const Inputs> inputs, size_t caller = 0);

  /// One request, whose outputs are dropped.
  void run(size_t caller = 0);
  std::vector<NamedTensors> run_for_outputs();
  std::vector<Ort::Value> run_unbound(size_t caller = 0);
  std::vector<NamedTensors> read_outputs(const std::vector<Ort::Value>& values) const;

  /// Switches ORT's profiler off, and returns its trace.
  Path end_profiling();

  const Ort::Session& ort_session() const { return session_; }

 private:
  struct Caller {
    std::shared_ptr<const Inputs> inputs;
    std::vector<const char*> names;
    std::optional<Ort::IoBinding> binding;
  };

  Ort::Session session_{nullptr};
  Ort::RunOptions run_options_;
  std::vector<std::string> output_names_;
  std::vector<const char*> output_pointers_;
  std::optional<int> cuda_device_;
  bool binds_;
  std::vector<Caller> callers_{1};
};

}  // namespace ortprof
