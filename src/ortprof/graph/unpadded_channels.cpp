#include "ortprof/graph/unpadded_channels.hpp"

#include <algorithm>

#include "ortprof/base/text.hpp"

namespace ortprof {

HashMap<uint32_t, int64_t> unpadded_channels(
    const GraphIndex& graph, const std::function<const onnx::TensorProto*(uint32_t)>& weights_of) {
  HashMap<uint32_t, int64_t> channels;
  for (uint32_t id = 0; id < graph.nodes.size(); ++id) {
    const GraphIndex::Node& node = graph.nodes[id];
    if (node.first_output() == kNone) continue;
    if (const onnx::TensorProto* weights = weights_of(id)) {
      channels[node.first_output()] = weights->dims(0);
      continue;
    }
    // A blocked Conv with no weights in the user's model stands for a BatchNormalization or a Mul.
    const bool is_blocked =
        node.proto->domain() == "com.microsoft.nchwc" && !node.op().starts_with("Reorder");
    const bool keeps_channels =
        (is_blocked && (node.op() != "Conv" || node.integer("group", 1) > 1)) ||
        is_one_of(node.op(), {"Add", "Sum", "Mul", "Relu", "Sigmoid", "Tanh", "HardSigmoid", "HardSwish",
                              "QuickGelu", "BatchNormalization", "Resize", "Upsample"});
    const auto first = channels.find(node.input(0));
    if (!keeps_channels || first == channels.end()) continue;
    const int64_t count = first->second;
    const auto agrees = [&](uint32_t tensor) {
      return graph.constant(tensor) != nullptr || (channels.contains(tensor) && channels.at(tensor) == count);
    };
    if (std::ranges::all_of(node.reads(), agrees)) channels[node.first_output()] = count;
  }
  return channels;
}

}  // namespace ortprof
