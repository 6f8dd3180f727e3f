#include "ortprof/worker/inference_session.hpp"

#include "ortprof/base/fail.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/profile/provider.hpp"
#include "ortprof/profile/session_settings.hpp"

namespace ortprof {

InferenceSession::InferenceSession(OrtLibrary& ort, const Path& model, SessionSettings settings,
                                   const SessionExtras& extras)
    : ort_(ort),
      settings_(extras.may_capture ? std::move(settings) : without_graph_capture(settings)),
      session_(ort.env, model.c_str(), make_options(ort, settings_, extras)),
      output_names_(session_.GetOutputNames()),
      keeps_data_on_device_(extras.io_binding),
      is_captured_(captures_graph(settings_)),
      is_profiling_(!extras.trace_prefix.empty()) {
  for (const std::string& name : output_names_) output_pointers_.push_back(name.c_str());
  for (const auto& [key, value] : settings_.config) {
    if (scope_of(key) == ConfigScope::kDynamic) {
      ort.require(20, key);
      const char* key_pointer = key.c_str();
      const char* value_pointer = value.c_str();
      session_.SetEpDynamicOptions(&key_pointer, &value_pointer, 1);
    } else if (scope_of(key) != ConfigScope::kSession) {
      run_options_.AddConfigEntry(key.c_str(), value.c_str());
    }
  }
}

void InferenceSession::set_callers(size_t count) {
  if (count > 1 && is_captured_)
    fail(
        "a captured graph has one set of buffers, so it serves one request at a time. Leave out "
        "--concurrency.");
  callers_.resize(std::max(count, callers_.size()));
}

void InferenceSession::feed(std::shared_ptr<const Inputs> inputs, size_t caller) {
  Caller& own = callers_[caller];
  if (inputs == own.inputs) return;
  own.inputs = std::move(inputs);
  own.names.clear();
  for (const std::string& name : own.inputs->names) own.names.push_back(name.c_str());
  own.given_outputs.clear();
  for (size_t at = 0; !own.inputs->shared_outputs.empty() && at < output_names_.size(); ++at) {
    const auto shared = own.inputs->shared_outputs.find(output_names_[at]);
    own.given_outputs.push_back(shared != own.inputs->shared_outputs.end()
                                    ? static_cast<OrtValue*>(own.inputs->values[shared->second])
                                    : nullptr);
  }
  if (!keeps_data_on_device_ && !is_captured_) return;
  binding_of(own).feed(own.inputs);
}

DeviceBinding& InferenceSession::binding_of(Caller& caller) {
  if (!caller.binding)
    caller.binding = std::make_unique<DeviceBinding>(ort_, session_, settings_, keeps_data_on_device_);
  return *caller.binding;
}

Ort::Value InferenceSession::allocate_output(const std::string& name, const InputSpec& like) {
  if (keeps_data_on_device_) return binding_of(callers_.front()).allocate_output(name, like);
  return Ort::Value::CreateTensor(Ort::AllocatorWithDefaultOptions(), like.shape.data(), like.shape.size(),
                                  to_ort(like.type));
}

std::vector<Ort::Value> InferenceSession::run_for_values(size_t caller) {
  const Caller& own = callers_[caller];
  if (is_captured_) {
    own.binding->run(run_options_);
    return own.binding->outputs_on_host();
  }
  if (own.given_outputs.empty())
    return session_.Run(run_options_, own.names.data(), own.inputs->values.data(), own.names.size(),
                        output_pointers_.data(), output_pointers_.size());
  std::vector<OrtValue*> outputs = own.given_outputs;
  Ort::ThrowOnError(Ort::GetApi().Run(session_, run_options_, own.names.data(),
                                      reinterpret_cast<const OrtValue* const*>(own.inputs->values.data()),
                                      own.names.size(), output_pointers_.data(), outputs.size(),
                                      outputs.data()));
  // The shared ones belong to the inputs.
  std::vector<Ort::Value> values;
  for (size_t at = 0; at < outputs.size(); ++at)
    values.emplace_back(own.given_outputs[at] == nullptr ? outputs[at] : nullptr);
  return values;
}

void InferenceSession::run(size_t caller) {
  const Caller& own = callers_[caller];
  if (own.binding) {
    own.binding->run(run_options_);
    if (own.inputs->carried_outputs != nullptr) held_outputs_ = own.binding->outputs();
  } else if (own.inputs->carried_outputs != nullptr) {
    held_outputs_ = run_for_values(caller);
  } else {
    run_for_values(caller);
  }
}

std::vector<NamedTensors> InferenceSession::read_outputs(const std::vector<Ort::Value>& values) const {
  std::vector<NamedTensors> outputs;
  outputs.reserve(values.size());
  for (const Ort::Value& value : values)
    outputs.push_back({output_names_[outputs.size()], read_tensors(value)});
  return outputs;
}

uint64_t InferenceSession::arena_bytes() const {
  constexpr int kFirstWithStatistics = 23;
  if (ort_.api_version() < kFirstWithStatistics || !settings_.arena) return 0;
  const Ort::KeyValuePairs statistics =
      Ort::Allocator(session_, Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault)).GetStats();
  const char* total = statistics.GetValue("TotalAllocated");
  return total != nullptr ? parse_number<uint64_t>(total).value_or(0) : 0;
}

const Path& InferenceSession::end_profiling() {
  if (std::exchange(is_profiling_, false))
    trace_ = session_.EndProfilingAllocated(Ort::AllocatorWithDefaultOptions()).get();
  return trace_;
}

}  // namespace ortprof
