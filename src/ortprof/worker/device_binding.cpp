#include "ortprof/worker/device_binding.hpp"

#include <fmt/format.h>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/graph/model_text.hpp"
#include "ortprof/profile/provider.hpp"
#include "ortprof/worker/session_options.hpp"

namespace ortprof {
namespace {

constexpr int kTellsPlacesApi = 23;

ProviderRequest first_provider(const SessionSettings& settings) {
  return settings.providers.empty() ? ProviderRequest{"CPU"} : settings.providers.front();
}

/// For a release that does not say where a session keeps each tensor.
Ort::MemoryInfo guess_device(const OrtLibrary& ort, ProviderRequest provider) {
  const std::string_view name = facts_of(provider.name).memory_name;
  if (name.empty() || ort.api_version() >= kTellsPlacesApi)
    return Ort::MemoryInfo::CreateCpu(OrtDeviceAllocator, OrtMemTypeDefault);
  const int device = parse_number<int>(provider.options["device_id"])
                         .value_or(static_cast<int>(take_device_number(provider.options)));
  return {std::string(name).c_str(), OrtDeviceAllocator, device, OrtMemTypeDefault};
}

bool is_on_host(const Ort::ConstMemoryInfo& place) {
  return place.GetDeviceType() == OrtMemoryInfoDeviceType_CPU;
}

/// Strings and containers stay on the host.
std::optional<ONNXTensorElementDataType> type_on_device(const Ort::TypeInfo& type) {
  if (type.GetONNXType() != ONNX_TYPE_TENSOR) return std::nullopt;
  const ONNXTensorElementDataType element = type.GetTensorTypeAndShapeInfo().GetElementType();
  return element != ONNX_TENSOR_ELEMENT_DATA_TYPE_STRING ? std::optional(element) : std::nullopt;
}

}  // namespace

DeviceBinding::DeviceBinding(OrtLibrary& ort, Ort::Session& session, const SessionSettings& settings,
                             bool data_stays)
    : ort_(ort),
      session_(session),
      copier_settings_(without_graph_capture({.threads = 1, .providers = settings.providers})),
      shares_queue_(same_provider(first_provider(settings).name, "WebGpu")),
      is_captured_(captures_graph(settings)),
      copies_inputs_(!data_stays),
      reads_back_(!data_stays || facts_of(first_provider(settings).name).waits_only_on_read),
      host_(Ort::MemoryInfo::CreateCpu(OrtDeviceAllocator, OrtMemTypeDefault)),
      device_(guess_device(ort, first_provider(settings))),
      binding_(session) {
  const auto turn = take_turn();
  const bool asks =
      ort.api_version() >= kTellsPlacesApi && !same_provider(first_provider(settings).name, kCpuProvider);
  const auto place_of = [&](const Ort::TypeInfo& type, const std::vector<Ort::ConstMemoryInfo>& told,
                            size_t at, bool is_copied) {
    const std::optional<ONNXTensorElementDataType> element = type_on_device(type);
    const Ort::ConstMemoryInfo place = !element ? host_.GetConst() : asks ? told[at] : device_.GetConst();
    if (element && is_copied && !is_on_host(place)) copier_for(*element);  // now, and not in a timed run
    return place;
  };
  const auto of_inputs =
      asks && is_captured_ ? session.GetMemoryInfoForInputs() : std::vector<Ort::ConstMemoryInfo>();
  for (size_t at = 0;
       const std::string& name : is_captured_ ? session.GetInputNames() : std::vector<std::string>()) {
    input_places_.emplace(name, place_of(session.GetInputTypeInfo(at), of_inputs, at, true));
    ++at;
  }
  const auto of_outputs = asks ? session.GetMemoryInfoForOutputs() : std::vector<Ort::ConstMemoryInfo>();
  for (const std::string& name : session.GetOutputNames()) {
    const size_t at = output_places_.size();
    output_places_.emplace_back(name, place_of(session.GetOutputTypeInfo(at), of_outputs, at, reads_back_));
  }
  bind_outputs();
}

std::unique_lock<std::mutex> DeviceBinding::take_turn() const {
  static std::mutex mutex;
  return shares_queue_ ? std::unique_lock(mutex) : std::unique_lock<std::mutex>();
}

Ort::Session& DeviceBinding::copier_for(ONNXTensorElementDataType type) {
  if (const auto known = copiers_.find(type); known != copiers_.end()) return known->second;
  const std::string model = model_from_text(fmt::format("g ({0}[] x) => ({0}[] x) {{}}", type_name(type)));
  return copiers_
      .try_emplace(type, ort_.env, model.data(), model.size(), make_options(ort_, copier_settings_))
      .first->second;
}

void DeviceBinding::copy(const Ort::Value& from, Ort::Value& to) {
  const char* name = "x";
  copier_for(from.GetTensorTypeAndShapeInfo().GetElementType())
      .Run(Ort::RunOptions(nullptr), &name, &from, 1, &name, &to, 1);
}

void DeviceBinding::bind_outputs() {
  const std::set<std::string>* carried = inputs_ ? inputs_->carried_outputs : nullptr;
  for (const auto& [name, place] : output_places_) {
    if (carried != nullptr && inputs_->shared_outputs.contains(name)) {
      binding_.BindOutput(name.c_str(), inputs_->values[inputs_->shared_outputs.at(name)]);
    } else {
      binding_.BindOutput(name.c_str(),
                          carried == nullptr || carried->contains(name) ? place : host_.GetConst());
    }
  }
}

Ort::Value DeviceBinding::allocate_output(const std::string& name, const InputSpec& like) {
  const auto output = std::ranges::find(output_places_, name, [](const auto& each) { return each.first; });
  return Ort::Value::CreateTensor(allocators_.emplace_back(session_, output->second), like.shape.data(),
                                  like.shape.size(), to_ort(like.type));
}

void DeviceBinding::bind_fixed_inputs() {
  for (size_t at = 0; at < inputs_->names.size(); ++at) {
    const std::string& name = inputs_->names[at];
    const Ort::Value& value = inputs_->values[at];
    const auto place = input_places_.find(name);
    if (place == input_places_.end() || is_on_host(place->second)) {
      if (at == fixed_inputs_.size()) fixed_inputs_.emplace_back(nullptr);
      binding_.BindInput(name.c_str(), value);
      continue;
    }
    const auto info = value.GetTensorTypeAndShapeInfo();
    const Dims dims = info.GetShape();
    if (at == fixed_inputs_.size()) {
      fixed_inputs_.push_back(Ort::Value::CreateTensor(allocators_.emplace_back(session_, place->second),
                                                       dims.data(), dims.size(), info.GetElementType()));
      binding_.BindInput(name.c_str(), fixed_inputs_.back());
    } else if (fixed_inputs_[at].GetTensorTypeAndShapeInfo().GetShape() != dims) {
      fail(
          "a captured graph replays one set of shapes, and the samples differ in that of input {}. Pad them "
          "to one shape, or switch the capture off.",
          name);
    }
  }
}

void DeviceBinding::copy_inputs_to_device() {
  for (size_t at = 0; at < fixed_inputs_.size(); ++at) {
    if (fixed_inputs_[at] != nullptr) copy(inputs_->values[at], fixed_inputs_[at]);
  }
}

void DeviceBinding::feed(std::shared_ptr<const Inputs> inputs) {
  const auto turn = take_turn();
  inputs_ = std::move(inputs);
  if (is_captured_) {
    bind_fixed_inputs();
    copy_inputs_to_device();
  } else {
    binding_.ClearBoundInputs();
    for (size_t at = 0; at < inputs_->names.size(); ++at)
      binding_.BindInput(inputs_->names[at].c_str(), inputs_->values[at]);
  }
  binding_.SynchronizeInputs();
}

void DeviceBinding::run(const Ort::RunOptions& options) {
  const auto turn = take_turn();
  if (copies_inputs_) copy_inputs_to_device();
  // ORT takes the outputs of the last run for this one's buffers: a sequence would grow, and another shape
  // fail.
  if (!is_captured_) bind_outputs();
  session_.Run(options, binding_);
  binding_.SynchronizeOutputs();
  if (reads_back_ && inputs_->carried_outputs == nullptr) outputs_on_host();
}

std::vector<Ort::Value> DeviceBinding::outputs_on_host() {
  std::vector<Ort::Value> values = binding_.GetOutputValues();
  for (Ort::Value& value : values) {
    if (!value.IsTensor() || is_on_host(value.GetTensorMemoryInfo())) continue;
    Ort::Value on_host(nullptr);
    copy(value, on_host);
    value = std::move(on_host);
  }
  return values;
}

}  // namespace ortprof
