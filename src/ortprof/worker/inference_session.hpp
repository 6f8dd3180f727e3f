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

  /// One request, whose outputs are dropped unless its inputs say that some are carried.
  void run(size_t caller = 0);
  /// One request, whose outputs come to the host.
  std::vector<Ort::Value> run_for_values(size_t caller = 0);
  std::vector<NamedTensors> run_for_outputs() { return read_outputs(run_for_values()); }
  std::vector<NamedTensors> read_outputs(const std::vector<Ort::Value>& values) const;

  /// Those of the last run in a loop, in the order of their names. One that was written over an input may be
  /// null.
  std::vector<Ort::Value>& held_outputs() { return held_outputs_; }
  const std::vector<std::string>& output_names() const { return output_names_; }
  /// A tensor for an output to be written into, on that output's device. Its values are undefined.
  Ort::Value allocate_output(const std::string& name, const InputSpec& like);

  /// That its CPU arena has reserved. 0 if it has none, or this release does not tell.
  uint64_t arena_bytes() const;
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

  DeviceBinding& binding_of(Caller& caller);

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
  std::vector<Ort::Value> held_outputs_;
};

}  // namespace ortprof
