#include "ortprof/import/node_naming.hpp"

#include <algorithm>
#include <array>

#include "ortprof/base/text.hpp"
#include "ortprof/profile/provider.hpp"

namespace ortprof {
namespace {

bool is_partition(const Node& node) {
  if (node.provider.empty() || node.provider == kCpuProvider) return false;
  // ORT names a fused node PROVIDER_OPNAME_N.
  if (node.name.starts_with(node.provider + "_" + node.op + "_") || node.name.starts_with("DmlFusedNode_"))
    return true;
  constexpr auto kGenerated = std::to_array<std::string_view>(
      {"TRTKernel_", "QNN_", "COREML_", "Nnapi_", "OpenVINO-EP-subgraph", "DmlFusedNode_", "MGXKernel_"});
  return node.op.starts_with(node.provider + "_") ||
         std::ranges::any_of(kGenerated, [&](std::string_view prefix) { return contains(node.op, prefix); });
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
