#include "ortprof/graph/denormal_scan.hpp"

#include <algorithm>
#include <cmath>

#include "ortprof/graph/tensors/tensor_proto.hpp"

namespace ortprof {

double DenormalScan::share(const GraphIndex& graph, const GraphIndex::Node& node) {
  double denormal = 0;
  double all = 0;
  for (const uint32_t tensor : node.inputs) {
    const std::string_view bytes = floats_of(graph.constant(tensor));
    const size_t count = bytes.size() / sizeof(float);
    constexpr size_t kStretches = 16;
    constexpr size_t kStretchLength = 64;
    const size_t stride = std::max(count / kStretches, kStretchLength);
    const double weight = static_cast<double>(stride) / kStretchLength;
    for (size_t at = 0; at < count;
         at += (at + 1) % stride < kStretchLength ? 1 : stride - kStretchLength + 1) {
      denormal += std::fpclassify(static_cast<float>(
                      element_type(onnx::TensorProto::FLOAT).read(bytes.data(), at))) == FP_SUBNORMAL
                      ? weight
                      : 0;
      all += weight;
    }
  }
  return all > 0 ? denormal / all : 0;
}

std::string_view DenormalScan::floats_of(const onnx::TensorProto* tensor) {
  if (tensor == nullptr || tensor->data_type() != onnx::TensorProto::FLOAT) return {};
  const auto external = external_data_of(*tensor, folder_);
  const auto& typed = tensor->float_data();
  if (!external && typed.empty()) return tensor->raw_data();
  if (!external)
    return {reinterpret_cast<const char*>(typed.data()), static_cast<size_t>(typed.size()) * sizeof(float)};
  std::error_code absent;
  if (!std::filesystem::is_regular_file(external->file, absent)) return {};
  const std::string_view file = files_.try_emplace(external->file, external->file).first->second.bytes();
  const double size =
      std::clamp(element_count(dims_of(*tensor)) * sizeof(float), 0.0, static_cast<double>(file.size()));
  return file.substr(std::min(external->offset, file.size()), static_cast<size_t>(size));
}

}  // namespace ortprof
