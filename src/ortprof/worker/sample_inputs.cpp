#include "ortprof/worker/sample_inputs.hpp"

#include <onnx/onnx_pb.h>

#include <algorithm>

#include "ortprof/graph/inputs/input_files.hpp"
#include "ortprof/graph/inputs/input_values.hpp"
#include "ortprof/graph/tensors/element_type.hpp"
#include "ortprof/profile/tensor_shape.hpp"
#include "ortprof/worker/handover.hpp"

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

ChosenSamples SampleInputs::choose(const std::vector<uint32_t>& order, uint32_t to_write,
                                   const Path& folder) {
  ChosenSamples chosen;
  std::vector<InputPlan> plans;
  for (const uint32_t sample : order) {
    plans.push_back(plans_.at(sample));
    if (plans.size() > to_write) continue;
    const Path own = chosen.folders.emplace_back(folder / std::to_string(sample));
    std::filesystem::create_directories(own);
    std::vector<ChosenSamples::Input>& inputs = chosen.inputs.emplace_back();
    for (const InputSpec& input : plans.back().inputs) {
      if (input.container != Container::kTensor) continue;
      const HostTensor tensor = (input.files.empty() ? generate(input) : read_input(input)).at(0);
      onnx::TensorProto proto;
      proto.set_name(input.name);
      proto.set_data_type(tensor.type);
      proto.mutable_dims()->Assign(tensor.dims.begin(), tensor.dims.end());
      proto.mutable_string_data()->Assign(tensor.strings.begin(), tensor.strings.end());
      if (tensor.strings.empty()) proto.set_raw_data(tensor.bytes);
      write_atomically(own / (std::to_string(inputs.size()) + ".pb"), proto.SerializeAsString());
      inputs.push_back({input.name, std::string(element_type(input.type).name), input.shape,
                        input.files.empty() ? "" : input.files.front(), input.array});
    }
  }
  chosen.input_plans = encode_plans(plans);
  return chosen;
}

void SampleInputs::clear_shared_buffers() {
  for (auto& [input, buffer] : buffers_) std::ranges::fill(buffer, 0);
}

}  // namespace ortprof
