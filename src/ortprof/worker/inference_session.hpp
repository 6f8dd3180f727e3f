#pragma once

#include <memory>
#include <string>
#include <vector>

#include "ortprof/worker/device_binding.hpp"
#include "ortprof/worker/session_options.hpp"
#include "ortprof/worker/values.hpp"

namespace ortprof {

/// An InferenceSession with its inputs.
class InferenceSession {
 public:
  /// `settings` hold settled providers. Throws Ort::Exception if ORT rejects the model.
  InferenceSession(OrtLibrary& ort, const Path& model, SessionSettings settings, const SessionExtras& extras);

  /// Each concurrent caller has a number, below the last count given here.
  void set_callers(size_t count);
  /// For a caller's next runs. With IO binding, this copies them to the provider's device.
  void feed(std::shared_ptr<const Inputs> inputs, size_t caller = 0);

  /// One request, whose outputs are dropped.
  void run(size_t caller = 0);
  /// One request, whose outputs come to the host.
  std::vector<Ort::Value> run_for_values(size_t caller = 0);
  std::vector<NamedTensors> run_for_outputs() { return read_outputs(run_for_values()); }
  std::vector<NamedTensors> read_outputs(const std::vector<Ort::Value>& values) const;

  bool is_profiling() const { return is_profiling_; }
  /// Switches ORT's profiler off, if it is still on, and returns its trace.
  const Path& end_profiling();
  const Ort::Session& ort_session() const { return session_; }

 private:
  struct Caller {
    std::shared_ptr<const Inputs> inputs;
    std::vector<const char*> names;
    std::vector<OrtValue*> given_outputs;  ///< null for each that ORT allocates
    std::unique_ptr<DeviceBinding> binding;
  };

  OrtLibrary& ort_;
  const SessionSettings settings_;
  Ort::Session session_;
  Ort::RunOptions run_options_;
  std::vector<std::string> output_names_;
  std::vector<const char*> output_pointers_;
  const bool keeps_data_on_device_;
  const bool is_captured_;
  bool is_profiling_;
  Path trace_;
  std::vector<Caller> callers_{1};
};

}  // namespace ortprof
