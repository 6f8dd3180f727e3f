#include "ortprof/graph/annotate.hpp"

#include <algorithm>
#include <set>

#include "ortprof/base/text.hpp"
#include "ortprof/graph/denormal_scan.hpp"
#include "ortprof/graph/lifetimes.hpp"
#include "ortprof/graph/mapping/source_map.hpp"
#include "ortprof/graph/node_cost.hpp"
#include "ortprof/graph/tensors/tensor_proto.hpp"
#include "ortprof/graph/unpadded_channels.hpp"
#include "ortprof/profile/ort_names.hpp"

namespace ortprof {
namespace {

using GraphNode = GraphIndex::Node;

const onnx::TensorProto* conv_weights(const GraphIndex& source, uint32_t node) {
  const bool is_conv = node != kNone && source.nodes[node].op() == "Conv";
  const onnx::TensorProto* weights = is_conv ? source.weights(source.nodes[node].input(1)) : nullptr;
  return weights != nullptr && weights->dims_size() > 2 && weights->dims(0) > 0 ? weights : nullptr;
}

auto blocked_weights(const GraphIndex& source, const GraphIndex& optimised, const SourceMap& map) {
  return [&](uint32_t node) {
    return optimised.nodes[node].proto->domain() == "com.microsoft.nchwc"
               ? conv_weights(source, map.principals[node])
               : nullptr;
  };
}

/// `twins` holds the graph's node, or kNone, for each of the profile's. `weights_of` is that of
/// `unpadded_channels`.
void add_work(Profile& profile, const GraphIndex& graph, const std::vector<uint32_t>& twins,
              const std::function<const onnx::TensorProto*(uint32_t)>& weights_of,
              const TensorValues& values) {
  const HashMap<uint32_t, int64_t> channels = unpadded_channels(graph, weights_of);
  HashSet<std::pair<uint32_t, uint32_t>> counted;
  profile.work.clear();
  for (const Call& call : profile.calls) {
    if (twins[call.node] == kNone || !counted.emplace(call.node, call.shapes).second) continue;
    const GraphNode& node = graph.nodes[twins[call.node]];
    const uint32_t lengths = cache_length_input(node);
    RealSizes real{.conv_weights = weights_of(twins[call.node]),
                   .cache_lengths = values.contains(lengths) ? values.at(lengths)
                                                             : constant_values(graph.constant(lengths))};
    if (channels.contains(node.first_output())) real.channels = channels.at(node.first_output());
    const Work work = count_work(graph, node, profile.shapes[call.shapes], real);
    if (work.flops || work.bytes) profile.work.push_back({call.node, call.shapes, work.flops, work.bytes});
  }
}

void add_details(Profile& profile, const GraphIndex& graph, const std::vector<uint32_t>& twins,
                 const Path& folder) {
  HashMap<uint32_t, uint32_t> profiled;
  for (uint32_t id = 0; id < twins.size(); ++id) profiled.emplace(twins[id], id);
  DenormalScan denormals(folder);
  for (uint32_t id = 0; id < twins.size(); ++id) {
    if (twins[id] == kNone) continue;
    Origin& origin = profile.nodes[id].origin;
    origin.denormal_share = denormals.share(graph, graph.nodes[twins[id]]);
    const std::vector<uint32_t> reads = graph.nodes[twins[id]].reads();
    origin.reads_only_weights = !reads.empty() && std::ranges::all_of(reads, [&](uint32_t tensor) {
      return graph.constant(tensor) != nullptr;
    });
    HashSet<uint32_t> listed;
    for (const uint32_t tensor : graph.nodes[twins[id]].inputs) {
      const auto producer =
          graph.producer(tensor) != nullptr ? profiled.find(graph.tensors[tensor].producer) : profiled.end();
      if (producer != profiled.end() && listed.insert(producer->second).second)
        origin.producers.push_back(producer->second);
    }
  }
}

/// The chain that ends in `tensor` and starts with a form of `op`, as Conv, BatchNormalization, Relu.
std::vector<uint32_t> fused_chain(const SourceGraph& source, uint32_t tensor, std::string_view op) {
  constexpr size_t kLongest = 6;
  std::vector<uint32_t> chain;
  for (const GraphNode* node = nullptr;
       chain.size() < kLongest && (node = source.index.producer(tensor)) != nullptr;
       tensor = node->input(0)) {
    chain.insert(chain.begin(), source.index.tensors[tensor].producer);
    if (is_form_of(op, node->op())) return chain;
  }
  return {};
}

/// Both branches of an If may hold the name, but seldom with the same operator.
uint32_t find_traced(const SourceGraph& source, const Node& node, uint32_t source_parent) {
  const std::vector<uint32_t> scopes =
      source_parent != kNone ? source.index.nodes[source_parent].subgraphs : std::vector<uint32_t>{0};
  for (const uint32_t scope : scopes) {
    const uint32_t found = source.find_node(node.name, scope);
    if (found != kNone &&
        (is_form_of(node.op, source.index.nodes[found].op()) || source.index.nodes[found].name != node.name))
      return found;
  }
  return kNone;
}

}  // namespace

std::vector<uint32_t> tensors_that_size_work(const GraphIndex& graph) {
  std::set<uint32_t> tensors;
  for (const GraphNode& node : graph.nodes) {
    const uint32_t tensor = cache_length_input(node);
    if (tensor != kNone && graph.tensors[tensor].graph == 0 && graph.constant(tensor) == nullptr)
      tensors.insert(tensor);
  }
  return {tensors.begin(), tensors.end()};
}

void annotate(Profile& profile, const GraphIndex& source, const GraphIndex& optimised,
              std::span<const uint32_t> profiled, const TensorValues& values, const Path& folder) {
  SourceMap map = map_to_source(optimised, SourceGraph(source));
  std::vector<uint32_t> twins(profile.nodes.size(), kNone);
  for (uint32_t node = 0; node < profiled.size(); ++node) {
    if (profiled[node] == kNone) continue;
    twins[profiled[node]] = node;
    profile.nodes[profiled[node]].origin = std::move(map.origins[node]);
  }
  profile.sessions.front().folded_nodes = std::move(map.folded);
  add_details(profile, optimised, twins, folder);
  add_lifetimes(profile, source, optimised, twins);
  add_work(profile, optimised, twins, blocked_weights(source, optimised, map), values);
}

HashMap<uint32_t, int64_t> unpadded_channels(const GraphIndex& source, const GraphIndex& optimised) {
  const SourceMap map = map_to_source(optimised, SourceGraph(source));
  return unpadded_channels(optimised, blocked_weights(source, optimised, map));
}

void annotate_by_name(Profile& profile, const GraphIndex& source, const Path& folder) {
  const SourceGraph graph(source);
  std::vector<uint32_t> twins(profile.nodes.size(), kNone);
  std::vector<std::pair<uint32_t, uint32_t>> outermost_first;
  for (uint32_t id = 0; id < twins.size(); ++id) {
    uint32_t depth = 0;
    for (uint32_t above = profile.nodes[id].parent; above != kNone; above = profile.nodes[above].parent)
      ++depth;
    outermost_first.emplace_back(depth, id);
  }
  std::ranges::sort(outermost_first);
  for (const auto& [depth, id] : outermost_first) {
    Node& node = profile.nodes[id];
    std::vector<uint32_t> sources = fused_chain(graph, graph.find_blocked_tensor(node.name, 0), node.op);
    const uint32_t named =
        sources.empty() ? find_traced(graph, node, node.parent == kNone ? kNone : twins[node.parent]) : kNone;
    if (named != kNone) sources.push_back(named);
    // A node that changed its name or operator may have absorbed more than the names tell.
    const bool unchanged =
        named != kNone && source.nodes[named].name == node.name && source.nodes[named].op() == node.op;
    node.origin = graph.origin(sources, node.op, unchanged ? Mapping::kExact : Mapping::kGroup);
    const bool converts = is_layout_or_copy(node.op) || is_inserted_cast(node.name);
    if (sources.empty() && converts) node.origin.mapping = Mapping::kInserted;
    const uint32_t main = graph.principal(sources, node.op);
    if (main == kNone) continue;
    node.origin.module = graph.origin({main}, node.op, Mapping::kExact).module;
    if (is_one_of(node.op, {source.nodes[main].op(), "FusedConv", "FusedGemm", "Gemm"})) twins[id] = main;
  }
  add_details(profile, source, twins, folder);
  add_work(profile, source, twins, [&](uint32_t node) { return conv_weights(source, node); }, {});
}

}  // namespace ortprof
