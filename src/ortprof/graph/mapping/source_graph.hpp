#pragma once

#include <string>
#include <vector>

#include "ortprof/graph/graph_index.hpp"

namespace ortprof {

/// The user's own graph, with what it takes to find ORT's nodes in it.
class SourceGraph {
 public:
  explicit SourceGraph(const GraphIndex& graph);

  /// The node that ORT's node `name` was named after, in graph `scope` or else in any. kNone if
  /// there is none, or several.
  uint32_t find_node(std::string_view name, uint32_t scope) const;
  /// The tensor that a node named "TENSOR_nchwc" computes, before any fused Add or activation.
  uint32_t find_blocked_tensor(std::string_view node_name, uint32_t scope) const;
  /// The first node with one of these operators that reads `tensor`, or kNone.
  uint32_t reader(uint32_t tensor, std::initializer_list<std::string_view> ops) const;

  /// Equal for tensors that must be equal. ORT computes only one of them.
  uint32_t value_class(uint32_t tensor) const { return classes_[tensor]; }
  bool is_constant(uint32_t tensor) const { return constant_[tensor]; }

  /// Of the nodes that ORT made into one `op`, the one that does the main work, or kNone.
  uint32_t principal(const std::vector<uint32_t>& nodes, std::string_view op) const;
  /// What a model would call the tensor before any quantiser renamed it. One in a subgraph follows that
  /// graph's name.
  std::string plain_name(uint32_t tensor) const;
  Origin origin(const std::vector<uint32_t>& nodes, std::string_view op, Mapping mapping) const;

  const GraphIndex& index;

 private:
  uint32_t find_inlined(std::string_view name, uint32_t scope) const;
  std::string module_of(uint32_t node) const;

  HashMap<std::string_view, std::vector<uint32_t>> by_name_;
  std::vector<uint32_t> classes_;
  std::vector<bool> constant_;
};

/// Whether ORT removes the node, as doing nothing at inference.
bool is_no_op(const GraphIndex::Node& node);

/// Whether ORT's operator `op` is `source_op`, or a fused, quantised or re-laid-out form of it.
bool is_form_of(std::string_view op, std::string_view source_op);

}  // namespace ortprof
