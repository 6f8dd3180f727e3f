#include "ortprof/graph/inputs/recorded_shapes.hpp"

#include <algorithm>

#include "ortprof/graph/graph_index.hpp"
#include "ortprof/graph/inputs/axis_roles.hpp"
#include "ortprof/graph/inputs/input_shapes.hpp"
#include "ortprof/graph/tensors/element_type.hpp"

namespace ortprof {
namespace {

class ShapeMatcher {
 public:
  ShapeMatcher(const RecordedSample& recorded, const std::map<std::string, int64_t>& dims)
      : recorded_(recorded), dims_(dims) {
    for (const RecordedTensor& tensor : recorded)
      (tensor.input.empty() ? by_node_[tensor.node] : by_input_[tensor.input]).push_back(&tensor);
  }

  /// By the input's name, or by that of a node which reads it.
  void match_by_name(ModelInput& input, const GraphIndex* graph) {
    for (const RecordedTensor* tensor : by_input_[input.name]) offer(*tensor, input);
    const uint32_t id = graph != nullptr ? graph->find_tensor(0, input.name) : kNone;
    if (id == kNone) return;
    for (const GraphIndex::Use& use : graph->tensors[id].uses) {
      for (const RecordedTensor* tensor : by_node_[graph->nodes[use.node].name]) {
        if (is_of_its_kind(*tensor, input)) offer(*tensor, input);
      }
    }
  }

  /// ORT renames the nodes that it fuses, and another model has other names.
  void match_by_shape(ModelInput& input) {
    for (const RecordedTensor& tensor : recorded_) {
      if (input.given_shape) return;
      const bool is_taken = !tensor.input.empty() && taken_.contains(&tensor);
      if (!is_taken && is_of_its_kind(tensor, input) && agrees_with_known_sizes(tensor.dims, input))
        offer(tensor, input);
    }
  }

 private:
  static bool is_of_its_kind(const RecordedTensor& tensor, const ModelInput& input) {
    const ElementType* type = find_element_type(tensor.type);
    return type != nullptr && type->family == element_type(input.type).family;
  }

  bool agrees_with_known_sizes(const Dims& dims, const ModelInput& input) const {
    return !input.axes || std::ranges::equal(dims, *input.axes, [&](int64_t size, const Axis& axis) {
      const auto known = sizes_.find(axis.symbol);
      return known == sizes_.end() || known->second == size;
    });
  }

  void offer(const RecordedTensor& tensor, ModelInput& input) {
    if (input.given_shape || !fits(tensor.dims, input)) return;
    taken_.insert(&tensor);
    Dims& shape = input.given_shape.emplace(tensor.dims);
    for (size_t at = 0; input.axes && at < shape.size(); ++at) {
      const Axis& axis = (*input.axes)[at];
      if (axis.size < 0 && is_real_name(axis.symbol)) sizes_.emplace(axis.symbol, shape[at]);
      for (const std::string& name : {axis.symbol, axis.denotation}) {
        if (axis.size < 0 && dims_.contains(name)) shape[at] = dims_.at(name);
      }
    }
  }

  const RecordedSample& recorded_;
  const std::map<std::string, int64_t>& dims_;
  HashMap<std::string_view, std::vector<const RecordedTensor*>> by_input_, by_node_;
  HashSet<const RecordedTensor*> taken_;
  HashMap<std::string, int64_t> sizes_;  ///< of the named dimensions, as recorded
};

}  // namespace

void adopt_recorded_shapes(std::vector<ModelInput>& inputs, const GraphIndex* graph,
                           const RecordedSample& recorded, const std::map<std::string, int64_t>& dims) {
  ShapeMatcher matcher(recorded, dims);
  for (ModelInput& input : inputs) matcher.match_by_name(input, graph);
  for (ModelInput& input : inputs) matcher.match_by_shape(input);
}

}  // namespace ortprof
