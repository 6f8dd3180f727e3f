#include "ortprof/worker/inference_session.hpp"

#include "ortprof/base/fail.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/profile/provider.hpp"
#include "ortprof/worker/providers.hpp"

namespace ortprof {
namespace {

constexpr std::string_view kDynamicPrefix = "ep.dynamic.";

GraphOptimizationLevel optimisation_level(const OrtLibrary& ort, OptLevel level) {
  if (level == OptLevel::kNone) return ORT_DISABLE_ALL;
  if (level == OptLevel::kBasic) return ORT_ENABLE_BASIC;
  if (level == OptLevel::kExtended) return ORT_ENABLE_EXTENDED;
  if (level == OptLevel::kAll) return ORT_ENABLE_ALL;
  ort.require(23, "--opt-level layout");
  return ORT_ENABLE_LAYOUT;
}

void register_op_library(Ort::SessionOptions& options, const Path& library) {
  open_for_reading(library);
  try {
    options.RegisterCustomOpsLibrary(std::filesystem::absolute(library).c_str());
  } catch (const Ort::Exception& error) {
    fail("--op-library {}: that does not load. ONNX Runtime says: {}", library.string(), tidy_message(error));
  }
}

Ort::SessionOptions make_options(OrtLibrary& ort, const SessionSettings& settings,
                                 const SessionExtras& extras) {
  Ort::SessionOptions options;
  options.SetIntraOpNumThreads(settings.threads)
      .SetGraphOptimizationLevel(optimisation_level(ort, settings.opt_level));
  if (settings.parallel > 0) options.SetExecutionMode(ORT_PARALLEL).SetInterOpNumThreads(settings.parallel);
  if (!settings.arena) options.DisableCpuMemArena();
  if (!settings.memory_pattern) options.DisableMemPattern();
  for (const auto& [name, size] : settings.fixed_dims) {
    options.AddFreeDimensionOverrideByName(name.c_str(), size).AddFreeDimensionOverride(name.c_str(), size);
  }
  if (!extras.trace_prefix.empty()) options.EnableProfiling(extras.trace_prefix.c_str());
  if (!extras.optimized_model.empty()) options.SetOptimizedModelFilePath(extras.optimized_model.c_str());
  if (extras.weights_apart) {
    options.AddConfigEntry("session.optimized_model_external_initializers_file_name",
                           (extras.optimized_model.filename().string() + ".data").c_str());
  }
  for (const auto& [key, value] : settings.config) {
    if (!key.starts_with(kDynamicPrefix)) options.AddConfigEntry(key.c_str(), value.c_str());
  }
  if (extras.custom_ops != nullptr) options.Add(*extras.custom_ops);
  for (const std::string& library : settings.op_libraries) register_op_library(options, library);
  for (const ProviderRequest& provider : settings.providers) append_provider(ort, options, provider);
  return options;
}

std::optional<int> cuda_device_of(const SessionSettings& settings) {
  if (settings.providers.empty()) return std::nullopt;
  ProviderRequest first = settings.providers.front();
  if (!is_one_of(short_provider_name(full_provider_name(first.name)), {"CUDA", "Tensorrt", "NvTensorRTRTX"}))
    return std::nullopt;
  return parse_number<int>(first.options["device_id"]).value_or(0);
}

}  // namespace

InferenceSession::InferenceSession(OrtLibrary& ort, const Path& model, const SessionSettings& settings,
                                   const SessionExtras& extras)
    : session_(ort.env, model.c_str(), make_options(ort, settings, extras)),
      output_names_(session_.GetOutputNames()),
      cuda_device_(cuda_device_of(settings)),
      binds_(extras.io_binding) {
  for (const std::string& name : output_names_) output_pointers_.push_back(name.c_str());
  for (const auto& [key, value] : settings.config) {
    if (key.starts_with(kDynamicPrefix)) {
      ort.require(20, key);
      const char* key_pointer = key.c_str();
      const char* value_pointer = value.c_str();
      session_.SetEpDynamicOptions(&key_pointer, &value_pointer, 1);
    } else if (!key.starts_with("session.") && !key.starts_with("optimization.")) {
      run_options_.AddConfigEntry(key.c_str(), value.c_str());  // a run ignores the keys that are not for it
    }
  }
}

void InferenceSession::set_callers(size_t count) { callers_.resize(std::max(count, callers_.size())); }

void InferenceSession::feed(std::shared_ptr<const Inputs> inputs, size_t caller) {
  Caller& own = callers_[caller];
  if (inputs == own.inputs) return;
  own.binding.reset();
  own.inputs = std::move(inputs);
  own.names.clear();
  for (const std::string& name : own.inputs->names) own.names.push_back(name.c_str());
  if (!binds_) return;
  const Ort::MemoryInfo device(cuda_device_ ? "Cuda" : "Cpu", OrtDeviceAllocator, cuda_device_.value_or(0),
                               OrtMemTypeDefault);
  Ort::IoBinding& binding = own.binding.emplace(session_);
  for (size_t input = 0; input < own.names.size(); ++input)
    binding.BindInput(own.names[input], own.inputs->values[input]);
  for (const char* name : output_pointers_) binding.BindOutput(name, device);
  binding.SynchronizeInputs();
}

std::vector<Ort::Value> InferenceSession::run_unbound(size_t caller) {
  const Caller& own = callers_[caller];
  return session_.Run(run_options_, own.names.data(), own.inputs->values.data(), own.names.size(),
                      output_pointers_.data(), output_pointers_.size());
}

void InferenceSession::run(size_t caller) {
  if (!binds_) {
    run_unbound(caller);  // outputs come to the host, so this waits for a device
    return;
  }
  session_.Run(run_options_, *callers_[caller].binding);
  callers_[caller].binding->SynchronizeOutputs();
}

std::vector<NamedTensors> InferenceSession::read_outputs(const std::vector<Ort::Value>& values) const {
  std::vector<NamedTensors> outputs;
  outputs.reserve(values.size());
  for (const Ort::Value& value : values)
    outputs.push_back({output_names_[outputs.size()], read_tensors(value)});
  return outputs;
}

std::vector<NamedTensors> InferenceSession::run_for_outputs() { return read_outputs(run_unbound()); }

Path InferenceSession::end_profiling() {
  return session_.EndProfilingAllocated(Ort::AllocatorWithDefaultOptions()).get();
}

}  // namespace ortprof
