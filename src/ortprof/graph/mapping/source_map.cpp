// An anchor is an optimised tensor known to equal a source tensor, up to layout and precision.
// Optimised nodes joined by tensors with no anchor form a group. The source nodes between a group's
// anchors are what it computes.
#include "ortprof/graph/mapping/source_map.hpp"

#include <boost/pending/disjoint_sets.hpp>

#include <algorithm>
#include <map>
#include <ranges>

#include "ortprof/base/text.hpp"
#include "ortprof/profile/ort_names.hpp"

namespace ortprof {
namespace {

using GraphNode = GraphIndex::Node;

/// A group of more nodes than this tells the user nothing.
constexpr size_t kLargestGroup = 64;

class Mapper {
 public:
  Mapper(const GraphIndex& optimised, const SourceGraph& source)
      : optimised_(optimised),
        source_(source),
        anchors_(optimised.tensors.size(), kNone),
        inserted_(optimised.nodes.size()),
        scopes_(optimised.graphs.size()),
        anchored_classes_(source.index.tensors.size()) {}

  SourceMap map() {
    for (uint32_t graph = 0; graph < optimised_.graphs.size(); ++graph) anchor_graph(graph);
    for (const uint32_t anchor : anchors_) {
      if (anchor != kNone) anchored_classes_[source_.value_class(anchor)] = true;
    }
    SourceMap result{.origins = std::vector<Origin>(optimised_.nodes.size()),
                     .principals = std::vector(optimised_.nodes.size(), kNone)};
    std::vector<bool> computed(source_.index.nodes.size());
    for (const auto& [root, members] : find_groups()) {
      const std::vector<uint32_t> sources = inserted_[root] ? std::vector<uint32_t>() : sources_of(members);
      for (const uint32_t node : sources) computed[node] = true;
      if (members.size() > kLargestGroup) continue;
      for (const uint32_t node : members) {
        result.origins[node] = source_.origin(sources, optimised_.nodes[node].op(),
                                              members.size() == 1 ? Mapping::kExact : Mapping::kGroup);
        if (inserted_[node]) result.origins[node].mapping = Mapping::kInserted;
        const auto same_op = [&](uint32_t other) {
          return optimised_.nodes[other].op() == optimised_.nodes[node].op();
        };
        if (std::ranges::count_if(members, same_op) == 1)
          result.principals[node] = source_.principal(sources, optimised_.nodes[node].op());
      }
    }
    for (uint32_t node = 0; node < optimised_.nodes.size(); ++node) {
      for (const uint32_t output : optimised_.nodes[node].outputs) {
        if (output != kNone)
          result.origins[node].tensors.push_back(
              anchors_[output] == kNone ? "" : source_.plain_name(anchors_[output]));
      }
    }
    const HashSet<uint32_t> kept_graphs(scopes_.begin(), scopes_.end());
    for (uint32_t node = 0; node < computed.size(); ++node) {
      // ORT inlines the taken branch of a constant If, and its nodes then map to the If.
      const uint32_t graph = source_.index.nodes[node].graph;
      const uint32_t owner = source_.index.graphs[graph].owner;
      if (owner != kNone && computed[owner] && !kept_graphs.contains(graph)) computed[node] = true;
      if (!computed[node]) result.folded.push_back(source_.index.nodes[node].name);
    }
    return result;
  }

 private:
  uint32_t anchor_of(uint32_t tensor) const { return tensor == kNone ? kNone : anchors_[tensor]; }

  void anchor(uint32_t tensor, uint32_t source_tensor) {
    if (tensor != kNone && anchors_[tensor] == kNone) anchors_[tensor] = source_tensor;
  }

  /// The source graph that an optimised subgraph came from, or else the one around it.
  uint32_t find_scope(uint32_t graph) const {
    if (graph == 0) return 0;
    const GraphNode& owner = optimised_.nodes[optimised_.graphs[graph].owner];
    const GraphNode* twin = source_.index.producer(anchor_of(owner.first_output()));
    for (const uint32_t subgraph : twin != nullptr ? twin->subgraphs : std::vector<uint32_t>()) {
      if (source_.index.graphs[subgraph].attribute == optimised_.graphs[graph].attribute) return subgraph;
    }
    return scopes_[owner.graph];
  }

  /// The stronger evidence goes first, since a tensor keeps its first anchor.
  void anchor_graph(uint32_t graph) {
    const uint32_t scope = scopes_[graph] = find_scope(graph);
    for (const auto& [name, tensor] : optimised_.graphs[graph].tensors) {
      anchor(tensor, source_.index.find_tensor(scope, before_inserted_cast(name)));
    }
    const std::vector<uint32_t>& nodes = optimised_.graphs[graph].nodes;
    for (const uint32_t id : nodes | std::views::reverse) {
      const GraphNode& node = optimised_.nodes[id];
      const uint32_t after = anchor_of(node.first_output());
      if (after == kNone || !only_converts(node, scope)) continue;
      const GraphNode* original = source_.index.producer(after);
      const bool replaces_one =
          original != nullptr && original->op() == node.op() && anchor_of(node.input(0)) != after;
      inserted_[id] = !replaces_one && (anchor_of(node.input(0)) == kNone ||
                                        anchor_of(node.input(0)) == after || is_layout_or_copy(node.op()));
      if (inserted_[id]) anchor(node.input(0), after);
    }
    for (const uint32_t id : nodes) {
      const GraphNode& node = optimised_.nodes[id];
      if (node.first_output() == kNone || anchor_of(node.first_output()) != kNone) continue;
      if (only_converts(node, scope)) {
        inserted_[id] = anchor_of(node.input(0)) != kNone || is_layout_or_copy(node.op());
        anchor(node.first_output(), anchor_of(node.input(0)));
      } else {
        anchor_by_name(node, scope);
      }
    }
  }

  /// Whether ORT may have added the node, to change only a tensor's layout, precision or place.
  bool only_converts(const GraphNode& node, uint32_t scope) const {
    if (is_layout_or_copy(node.op())) return true;
    if (!is_one_of(node.op(), {"Cast", "Transpose", "Reshape", "Squeeze", "Unsqueeze", "QuantizeLinear",
                               "DequantizeLinear"}))
      return false;
    const uint32_t twin = source_.find_node(node.name, scope);
    return twin == kNone || source_.index.nodes[twin].op() != node.op();
  }

  uint32_t step_over(uint32_t tensor, std::initializer_list<std::string_view> ops) const {
    const GraphNode* producer = source_.index.producer(tensor);
    const uint32_t next =
        producer != nullptr && is_one_of(producer->op(), ops) ? kNone : source_.reader(tensor, ops);
    return next == kNone ? tensor : source_.index.nodes[next].first_output();
  }

  void anchor_by_name(const GraphNode& node, uint32_t scope) {
    uint32_t tensor = source_.find_blocked_tensor(node.name, scope);
    if (tensor != kNone) {
      if (node.op() == "Conv" && node.input(3) != kNone)
        tensor = step_over(step_over(tensor, {"BatchNormalization"}), {"Add", "Sum"});
    } else if (const uint32_t twin = node.proto->name().empty() ? kNone : source_.find_node(node.name, scope);
               twin != kNone) {
      const GraphNode& original = source_.index.nodes[twin];
      if (!is_form_of(node.op(), original.op())) return;
      tensor = original.first_output();
      if (node.op() == "Gemm" && original.op() == "MatMul" && node.input(2) != kNone)
        tensor = step_over(tensor, {"Add"});
      if (node.op().starts_with("Q") && node.op() != original.op())
        tensor = step_over(step_over(tensor, {"Relu", "Clip"}), {"QuantizeLinear"});
      for (size_t slot = 1; slot < std::min(node.outputs.size(), original.outputs.size()); ++slot)
        anchor(node.outputs[slot], original.outputs[slot]);
    }
    if (tensor == kNone) return;
    if (const onnx::AttributeProto* activation = node.attribute("activation")) {
      tensor = step_over(tensor, {activation->s()});
      if (activation->s() == "HardSwish")
        tensor = source_.reader(tensor, {"HardSigmoid"}) != kNone ? step_over(tensor, {"Mul"}) : tensor;
    }
    anchor(node.first_output(), tensor);
  }

  std::map<uint32_t, std::vector<uint32_t>> find_groups() const {
    boost::disjoint_sets_with_storage<> joined(optimised_.nodes.size());
    for (uint32_t id = 0; id < optimised_.nodes.size(); ++id) {
      for (uint32_t tensor : inserted_[id] ? std::vector<uint32_t>() : optimised_.nodes[id].reads()) {
        while (optimised_.producer(tensor) != nullptr && inserted_[optimised_.tensors[tensor].producer])
          tensor = optimised_.producer(tensor)->input(0);
        if (optimised_.producer(tensor) != nullptr && anchors_[tensor] == kNone)
          joined.union_set(id, optimised_.tensors[tensor].producer);
      }
    }
    std::map<uint32_t, std::vector<uint32_t>> groups;
    for (uint32_t id = 0; id < optimised_.nodes.size(); ++id)
      groups[static_cast<uint32_t>(joined.find_set(id))].push_back(id);
    return groups;
  }

  std::vector<uint32_t> sources_of(const std::vector<uint32_t>& members) const {
    std::vector<uint32_t> pending;
    bool keeps_no_ops = false;
    for (const uint32_t id : members) {
      keeps_no_ops |= is_no_op(optimised_.nodes[id]);
      for (const uint32_t output : optimised_.nodes[id].outputs) {
        if (anchor_of(output) != kNone) pending.push_back(anchors_[output]);
      }
    }
    std::vector<uint32_t> sources;
    HashSet<uint32_t> seen;
    while (!pending.empty()) {
      const uint32_t id = source_.index.tensors[pending.back()].producer;
      pending.pop_back();
      if (id == kNone || !seen.insert(id).second) continue;
      const GraphNode& node = source_.index.nodes[id];
      if (is_no_op(node) && !keeps_no_ops) {
        if (node.input(0) != kNone) pending.push_back(node.input(0));
        continue;
      }
      sources.push_back(id);
      for (const uint32_t tensor : node.reads()) {
        if (!anchored_classes_[source_.value_class(tensor)] && !source_.is_constant(tensor))
          pending.push_back(tensor);
      }
    }
    std::ranges::sort(sources);
    return sources;
  }

  const GraphIndex& optimised_;
  const SourceGraph& source_;
  std::vector<uint32_t> anchors_;
  std::vector<bool> inserted_;
  std::vector<uint32_t> scopes_;
  std::vector<bool> anchored_classes_;
};

}  // namespace

SourceMap map_to_source(const GraphIndex& optimised, const SourceGraph& source) {
  return Mapper(optimised, source).map();
}

}  // namespace ortprof
