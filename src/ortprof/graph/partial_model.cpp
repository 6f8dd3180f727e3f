#include "ortprof/graph/partial_model.hpp"

#include <algorithm>
#include <set>

namespace ortprof {

std::optional<std::string> model_computing(const GraphIndex& graph, std::span<const uint32_t> tensors) {
  onnx::ModelProto model;
  model.set_ir_version(std::max<int64_t>(graph.model.ir_version(), 4));
  *model.mutable_opset_import() = graph.model.opset_import();
  onnx::GraphProto& part = *model.mutable_graph();
  part.set_name("part");
  for (const onnx::ValueInfoProto& input : graph.model.graph().input()) {
    if (graph.constant(graph.find_tensor(0, input.name())) == nullptr) *part.add_input() = input;
  }
  std::set<uint32_t> nodes;
  HashSet<uint32_t> seen;
  for (std::vector pending(tensors.begin(), tensors.end()); !pending.empty();) {
    const uint32_t id = pending.back();
    pending.pop_back();
    const GraphIndex::Tensor& tensor = graph.tensors[id];
    if (!seen.insert(id).second) continue;
    if (tensor.constant != nullptr) {
      if (tensor.constant->data_location() == onnx::TensorProto::EXTERNAL) return std::nullopt;
      (*part.add_initializer() = *tensor.constant).set_name(tensor.name);
    } else if (tensor.producer != kNone) {
      nodes.insert(tensor.producer);
      std::ranges::copy(graph.nodes[tensor.producer].reads(), std::back_inserter(pending));
    }
  }
  for (const uint32_t node : nodes) *part.add_node() = *graph.nodes[node].proto;
  for (const uint32_t tensor : tensors) part.add_output()->set_name(graph.tensors[tensor].name);
  return model.SerializeAsString();
}

}  // namespace ortprof
