#include "ortprof/worker/values.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "ortprof/base/fail.hpp"
#include "ortprof/graph/graph_index.hpp"
#include "ortprof/graph/inputs/input_files.hpp"
#include "ortprof/graph/inputs/input_values.hpp"
#include "ortprof/graph/model_text.hpp"

namespace ortprof {
namespace {

/// ORT numbers element types as ONNX does, but for these three.
constexpr auto kRenumbered = std::to_array<std::pair<int, int>>(
    {{onnx::TensorProto::UINT2, 24}, {onnx::TensorProto::INT2, 25}, {onnx::TensorProto::FLOAT8E8M0, 26}});

int from_ort(int type) {
  const auto* found = std::ranges::find(kRenumbered, type, &std::pair<int, int>::second);
  return found != kRenumbered.end() ? found->first : type;
}

Ort::Value to_value(const HostTensor& tensor) {
  const Ort::AllocatorWithDefaultOptions allocator;
  Ort::Value value =
      Ort::Value::CreateTensor(allocator, tensor.dims.data(), tensor.dims.size(), to_ort(tensor.type));
  for (size_t index = 0; index < tensor.strings.size(); ++index)
    value.FillStringTensorElement(tensor.strings[index].c_str(), index);
  if (!tensor.bytes.empty())
    std::memcpy(value.GetTensorMutableRawData(), tensor.bytes.data(), tensor.bytes.size());
  return value;
}

/// The C API cannot make one, but a model can.
Ort::Value empty_sequence(const OrtLibrary& ort, int type) {
  const std::string model =
      model_from_text("g () => (seq(" + std::string(element_type(type).name) +
                      ") y) { y = SequenceEmpty<dtype = " + std::to_string(type) + ">() }");
  Ort::Session session(ort.env, model.data(), model.size(), Ort::SessionOptions());
  const char* output = "y";
  return std::move(session.Run({}, nullptr, nullptr, 0, &output, 1).front());
}

void read_type(const Ort::TypeInfo& type, InputDeclaration& input) {
  const ONNXType kind = type.GetONNXType();
  if (kind == ONNX_TYPE_OPTIONAL) {
    input.is_optional = true;
    read_type(type.GetOptionalTypeInfo().GetOptionalElementType(), input);
  } else if (kind == ONNX_TYPE_SEQUENCE && input.container == Container::kTensor) {
    input.container = Container::kSequence;
    read_type(type.GetSequenceTypeInfo().GetSequenceElementType(), input);
  } else if (kind == ONNX_TYPE_MAP && input.container == Container::kTensor) {
    input.container = Container::kMap;
    input.key_type = type.GetMapTypeInfo().GetMapKeyType();
    read_type(type.GetMapTypeInfo().GetMapValueType(), input);
    input.axes = {Axis()};
  } else if (kind == ONNX_TYPE_TENSOR) {
    const auto tensor = type.GetTensorTypeAndShapeInfo();
    input.type = from_ort(tensor.GetElementType());
    const std::vector<int64_t> sizes = tensor.GetShape();
    std::vector<const char*> symbols(sizes.size());
    tensor.GetSymbolicDimensions(symbols.data(), symbols.size());
    input.axes.emplace();
    for (size_t axis = 0; axis < sizes.size(); ++axis)
      input.axes->push_back({sizes[axis], symbols[axis], ""});
  } else {
    fail(
        "input {} is sparse or holds nested containers, which ortprof cannot feed. Profile it from Python "
        "with ortprof.profile.",
        input.name);
  }
}

void refine(const onnx::TypeProto& type, InputDeclaration& input) {
  if (type.has_optional_type()) return refine(type.optional_type().elem_type(), input);
  if (type.has_sequence_type()) return refine(type.sequence_type().elem_type(), input);
  if (!type.has_tensor_type() || !input.axes) return;
  if (!type.tensor_type().has_shape()) return input.axes.reset();
  for (size_t axis = 0; const auto& dim : type.tensor_type().shape().dim()) {
    if (axis < input.axes->size()) (*input.axes)[axis++].denotation = dim.denotation();
  }
}

}  // namespace

Ort::Value view_of(const InputSpec& input, std::span<char> buffer) {
  return Ort::Value::CreateTensor(Ort::MemoryInfo::CreateCpu(OrtDeviceAllocator, OrtMemTypeDefault),
                                  buffer.data(), buffer.size(), input.shape.data(), input.shape.size(),
                                  to_ort(input.type));
}

ONNXTensorElementDataType to_ort(int type) {
  const auto* found = std::ranges::find(kRenumbered, type, &std::pair<int, int>::first);
  return static_cast<ONNXTensorElementDataType>(found != kRenumbered.end() ? found->second : type);
}

InputSpec describe_tensor(const Ort::Value& tensor) {
  const auto info = tensor.GetTensorTypeAndShapeInfo();
  return {.type = from_ort(info.GetElementType()), .shape = info.GetShape()};
}

Ort::Value view_of(const Ort::Value& tensor) {
  const InputSpec spec = describe_tensor(tensor);
  return Ort::Value::CreateTensor(
      tensor.GetTensorMemoryInfo(), Ort::UnownedValue(tensor).GetTensorMutableRawData(),
      static_cast<size_t>(element_type(spec.type).bytes_for(element_count(spec.shape))), spec.shape.data(),
      spec.shape.size(), to_ort(spec.type));
}

HostTensor last_row(const Ort::Value& tensor) {
  const InputSpec spec = describe_tensor(tensor);
  if (spec.shape.empty() || element_count(spec.shape) == 0) fail("the logits are empty.");
  HostTensor row = HostTensor::allocate(spec.type, {spec.shape.back()}, "the logits");
  const auto all_bytes = static_cast<size_t>(element_type(spec.type).bytes_for(element_count(spec.shape)));
  std::memcpy(row.bytes.data(),
              static_cast<const char*>(Ort::UnownedValue(tensor).GetTensorMutableRawData()) + all_bytes -
                  row.bytes.size(),
              row.bytes.size());
  return row;
}

std::string_view type_name(ONNXTensorElementDataType type) { return element_type(from_ort(type)).name; }

Inputs make_inputs(const OrtLibrary& ort, const std::vector<InputSpec>& inputs) {
  Inputs feeds;
  for (const InputSpec& input : inputs) {
    std::vector<Ort::Value> parts;
    for (const HostTensor& tensor : input.files.empty() ? generate(input) : read_input(input))
      parts.push_back(to_value(tensor));
    if (parts.empty() && input.is_optional) continue;
    feeds.names.push_back(input.name);
    if (input.container == Container::kSequence) {
      feeds.values.push_back(parts.empty() ? empty_sequence(ort, input.type)
                                           : Ort::Value::CreateSequence(parts));
    } else if (input.container == Container::kMap) {
      if (parts.size() != 2) fail("input {} is a map, which cannot come from a file.", input.name);
      feeds.values.push_back(Ort::Value::CreateMap(parts[0], parts[1]));
    } else {
      feeds.values.push_back(std::move(parts.at(0)));
    }
  }
  return feeds;
}

std::vector<HostTensor> read_tensors(const Ort::Value& value) {
  std::vector<HostTensor> tensors;
  if (value == nullptr || !value.HasValue() || value.IsSparseTensor()) return tensors;
  if (!value.IsTensor()) {
    for (int part = 0; std::cmp_less(part, value.GetCount()); ++part) {
      std::ranges::move(read_tensors(value.GetValue(part, Ort::AllocatorWithDefaultOptions())),
                        std::back_inserter(tensors));
    }
    return tensors;
  }
  const auto info = value.GetTensorTypeAndShapeInfo();
  if (find_element_type(info.GetElementType()) == nullptr) return tensors;
  HostTensor& tensor = tensors.emplace_back(
      HostTensor::allocate(from_ort(info.GetElementType()), info.GetShape(), "an output"));
  for (size_t index = 0; index < tensor.strings.size(); ++index)
    tensor.strings[index] = value.GetStringTensorElement(index);
  // The read-only call needs API 23.
  if (!tensor.bytes.empty())
    std::memcpy(tensor.bytes.data(), Ort::UnownedValue(value).GetTensorMutableRawData(), tensor.bytes.size());
  return tensors;
}

std::vector<NamedTensors> read_matrices(const Inputs& feeds) {
  std::vector<NamedTensors> inputs;
  for (size_t at = 0; const Ort::Value& value : feeds.values) {
    const std::string& name = feeds.names[at++];
    if (value.IsTensor() && value.GetTensorTypeAndShapeInfo().GetDimensionsCount() == 2)
      inputs.push_back({name, read_tensors(value)});
  }
  return inputs;
}

std::vector<InputDeclaration> declared_inputs(const Ort::Session& session, const GraphIndex* graph,
                                              const std::vector<std::string>& fed) {
  std::vector<InputDeclaration> inputs;
  const auto add = [&](const std::string& name, const Ort::TypeInfo& type) {
    InputDeclaration& input = inputs.emplace_back(name);
    read_type(type, input);
    const uint32_t tensor = graph != nullptr ? graph->find_tensor(0, name) : kNone;
    if (tensor != kNone && graph->tensors[tensor].declared_type != nullptr)
      refine(*graph->tensors[tensor].declared_type, input);
  };
  for (const std::string& name : session.GetInputNames()) add(name, session.GetInputTypeInfo(inputs.size()));
  for (size_t at = 0; const std::string& name : session.GetOverridableInitializerNames()) {
    if (std::ranges::count(fed, name) > 0) add(name, session.GetOverridableInitializerTypeInfo(at));
    ++at;
  }
  return inputs;
}

}  // namespace ortprof
