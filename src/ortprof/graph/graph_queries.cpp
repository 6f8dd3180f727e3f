#include "ortprof/graph/graph_queries.hpp"

#include <algorithm>
#include <map>

#include "ortprof/graph/tensors/tensor_proto.hpp"

namespace ortprof {

std::vector<int64_t> sizes_of_weights(const GraphIndex& graph) {
  std::map<int64_t, int> counts;
  for (const GraphIndex::Tensor& tensor : graph.tensors) {
    for (const int64_t size : tensor.constant != nullptr ? dims_of(*tensor.constant) : Dims()) ++counts[size];
  }
  std::vector<int64_t> sizes;
  for (const auto& [size, count] : counts) {
    if (size > 1 && size <= 4096) sizes.push_back(size);
  }
  std::ranges::stable_sort(sizes, {}, [&](int64_t size) { return counts[size]; });
  return sizes;
}

std::vector<std::string> inputs_reaching(const GraphIndex& graph, std::string_view node_name) {
  std::vector<uint32_t> pending;
  for (const GraphIndex::Node& node : graph.nodes) {
    if (node.proto->name() == node_name) std::ranges::copy(node.reads(), std::back_inserter(pending));
  }
  // Breadth first, so that the nearest input comes first.
  HashSet<uint32_t> seen;
  std::vector<std::string> inputs;
  for (size_t next = 0; next < pending.size(); ++next) {
    const uint32_t tensor = pending[next];
    if (!seen.insert(tensor).second) continue;
    if (const GraphIndex::Node* node = graph.producer(tensor)) {
      std::ranges::copy(node->reads(), std::back_inserter(pending));
    } else if (graph.constant(tensor) == nullptr && graph.tensors[tensor].graph == 0) {
      inputs.emplace_back(graph.tensors[tensor].name);
    }
  }
  return inputs;
}

}  // namespace ortprof
