#include "ortprof/import/node_naming.hpp"

#include "ortprof/base/text.hpp"
#include "ortprof/profile/provider.hpp"

namespace ortprof {
namespace {

/// A generated operator name ends in a counter, "TRTKernel_graph_main_123_0", and no real one does.
bool is_partition(const Node& node) {
  if (node.provider.empty() || node.provider == kCpuProvider) return false;
  const size_t last = node.op.rfind('_');
  return node.name.starts_with("DmlFusedNode_") ||
         (last != node.op.npos && parse_number<uint64_t>(std::string_view(node.op).substr(last + 1)));
}

}  // namespace

Node node_from_label(const Label& label) {
  Node node{.name = std::string(without_suffix(label.name, "_kernel_time")),
            .op = label.op,
            .provider = label.provider,
            .index = label.index};
  node.partition = is_partition(node);
  if (node.partition)
    node.op = replace_all(short_provider_name(node.provider), "Tensorrt", "TensorRT") + " partition";
  return node;
}

}  // namespace ortprof
