#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "ortprof/worker/ort.hpp"
#include "ortprof/worker/values.hpp"

namespace ortprof {

/// Runs a session through an IO binding, for one caller.
class DeviceBinding {
 public:
  /// Unless `data_stays`, each run copies its inputs to the device and its outputs back, as an unbound one
  /// does.
  DeviceBinding(OrtLibrary& ort, Ort::Session& session, const SessionSettings& settings, bool data_stays);

  void feed(std::shared_ptr<const Inputs> inputs);
  /// Returns once the device is done.
  void run(const Ort::RunOptions& options);
  /// Those of the last run.
  std::vector<Ort::Value> outputs_on_host();
  std::vector<Ort::Value> outputs() { return binding_.GetOutputValues(); }
  Ort::Value allocate_output(const std::string& name, const InputSpec& like);

 private:
  /// WebGPU's sessions share one queue, and ORT guards it only within each.
  std::unique_lock<std::mutex> take_turn() const;
  void bind_outputs();
  void bind_fixed_inputs();
  void copy_inputs_to_device();
  /// ORT copies between devices only on the way into and out of a session, so this is one with no node.
  Ort::Session& copier_for(ONNXTensorElementDataType type);
  void copy(const Ort::Value& from, Ort::Value& to);

  OrtLibrary& ort_;
  Ort::Session& session_;
  SessionSettings copier_settings_;
  const bool shares_queue_;
  const bool is_captured_;
  const bool copies_inputs_;
  const bool reads_back_;
  Ort::MemoryInfo host_, device_;
  std::map<std::string, Ort::ConstMemoryInfo> input_places_;
  std::vector<std::pair<std::string, Ort::ConstMemoryInfo>> output_places_;
  std::map<ONNXTensorElementDataType, Ort::Session> copiers_;
  std::shared_ptr<const Inputs> inputs_;
  /// A captured graph reads and writes the buffers of its first run for ever.
  std::vector<Ort::Allocator> allocators_;
  std::vector<Ort::Value> fixed_inputs_;
  Ort::IoBinding binding_;
};

}  // namespace ortprof
