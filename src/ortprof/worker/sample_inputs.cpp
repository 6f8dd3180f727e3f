#include "ortprof/worker/sample_inputs.hpp"

#include <algorithm>

#include "ortprof/graph/tensors/element_type.hpp"
#include "ortprof/profile/tensor_shape.hpp"

namespace ortprof {

namespace {

double bytes_of(const InputSpec& input) {
  return element_type(input.type).bytes_for(element_count(input.shape));
}

}  // namespace

SampleInputs::SampleInputs(const OrtLibrary& ort, std::vector<InputPlan> plans,
                           std::map<std::string, std::string> shared_buffers)
    : ort_(ort), plans_(std::move(plans)), shared_outputs_(std::move(shared_buffers)), kept_(plans_.size()) {
  for (const InputPlan& plan : shared_outputs_.empty() ? std::span<const InputPlan>() : plans_) {
    for (const InputSpec& input : plan.inputs) {
      if (!shared_outputs_.contains(input.name)) continue;
      std::vector<char>& buffer = buffers_[input.name];
      buffer.resize(std::max({buffer.size(), static_cast<size_t>(bytes_of(input)), size_t{1}}));
    }
  }
}

std::shared_ptr<const Inputs> SampleInputs::inputs_of(uint32_t sample) {
  constexpr double kMostKeptBytes = 32e6;
  constexpr double kBytesPerValue = 300;  // that ORT holds beside the data
  std::unique_lock lock(mutex_);
  if (kept_[sample]) return kept_[sample];
  lock.unlock();
  std::vector<InputSpec> own, shared;
  for (const InputSpec& input : plans_[sample].inputs)
    (shared_outputs_.contains(input.name) ? shared : own).push_back(input);
  auto inputs = std::make_shared<Inputs>(make_inputs(ort_, own));
  double bytes = 0;
  for (const InputSpec& input : own) bytes += kBytesPerValue + bytes_of(input);
  lock.lock();
  for (const InputSpec& input : shared) {
    if (const std::string& output = shared_outputs_.at(input.name); !output.empty())
      inputs->shared_outputs[output] = inputs->values.size();
    inputs->names.push_back(input.name);
    inputs->values.push_back(view_of(input, buffers_.at(input.name)));
  }
  if (plans_.size() == 1 || kept_bytes_ + bytes <= kMostKeptBytes) {
    kept_bytes_ += bytes;
    kept_[sample] = inputs;
  }
  return inputs;
}

void SampleInputs::clear_shared_buffers() {
  for (auto& [input, buffer] : buffers_) std::ranges::fill(buffer, 0);
}

}  // namespace ortprof
