#include "ortprof/graph/tensors/tensor_proto.hpp"

#include <onnx/onnx_pb.h>

#include <algorithm>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/text.hpp"

namespace ortprof {
namespace {

/// ONNX stores a narrow type's bits in the low bytes of a wider field.
std::string low_bytes(const auto& values, size_t width) {
  std::string bytes;
  for (const auto value : values)
    bytes.append(reinterpret_cast<const char*>(&value), std::min(width, sizeof value));
  return bytes;
}

std::string data_of(const onnx::TensorProto& proto, const ElementType& type) {
  if (proto.has_raw_data()) return proto.raw_data();
  const auto width = static_cast<size_t>(type.bytes_for(1));
  return low_bytes(proto.float_data(), width) + low_bytes(proto.double_data(), width) +
         low_bytes(proto.int32_data(), width) + low_bytes(proto.int64_data(), width) +
         low_bytes(proto.uint64_data(), width);
}

}  // namespace

Dims dims_of(const onnx::TensorProto& proto) { return {proto.dims().begin(), proto.dims().end()}; }

HostTensor from_proto(const onnx::TensorProto& proto) {
  const ElementType& type = element_type(proto.data_type());
  HostTensor tensor{proto.data_type(),
                    dims_of(proto),
                    data_of(proto, type),
                    {proto.string_data().begin(), proto.string_data().end()}};
  const double count = element_count(tensor.dims);
  const bool whole = type.family == ElementType::kString
                         ? static_cast<double>(tensor.strings.size()) == count
                         : static_cast<double>(tensor.bytes.size()) == type.bytes_for(count);
  if (!whole) fail("its data does not fill its shape, {}", to_string(tensor.dims));
  return tensor;
}

std::vector<double> constant_values(const onnx::TensorProto* proto) {
  constexpr double kSmall = 64;
  const ElementType* type = proto == nullptr ? nullptr : find_element_type(proto->data_type());
  if (type == nullptr || type->family == ElementType::kString) return {};
  const double count = element_count(dims_of(*proto));
  if (count < 0 || count > kSmall) return {};
  const std::string bytes = data_of(*proto, *type);
  std::vector<double> values(
      static_cast<double>(bytes.size()) == type->bytes_for(count) ? static_cast<size_t>(count) : 0);
  for (size_t index = 0; index < values.size(); ++index) values[index] = type->read(bytes.data(), index);
  return values;
}

std::optional<ExternalData> external_data_of(const onnx::TensorProto& proto, const Path& model_folder) {
  if (proto.data_location() != onnx::TensorProto::EXTERNAL) return std::nullopt;
  ExternalData data;
  for (const auto& entry : proto.external_data()) {
    if (entry.key() == "location") data.file = model_folder / entry.value();
    if (entry.key() == "offset") data.offset = parse_number<size_t>(entry.value()).value_or(0);
  }
  return data;
}

}  // namespace ortprof
