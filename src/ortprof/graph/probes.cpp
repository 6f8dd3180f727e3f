#include "ortprof/graph/probes.hpp"

#include <algorithm>
#include <ranges>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/text.hpp"

namespace ortprof {
namespace {

/// The first probes of a run are slow, while its code is cold.
constexpr int kStartProbes = 2;
constexpr int kCalibrationProbes = 4;

/// A custom operator takes only tensors. A saved graph has no types for inner values, so they are
/// worked out here.
struct ValueKind {
  enum Base : uint8_t { kTensor, kSequence, kOther } base = kTensor;
  bool is_optional = false;
};

ValueKind kind_of(const onnx::TypeProto& type) {
  if (type.has_optional_type()) return {kind_of(type.optional_type().elem_type()).base, true};
  if (type.has_sequence_type())
    return {type.sequence_type().elem_type().has_map_type() ? ValueKind::kOther : ValueKind::kSequence};
  return {type.has_map_type() ? ValueKind::kOther : ValueKind::kTensor};
}

class Prober {
 public:
  Prober(const GraphIndex& graph, const Execution& execution)
      : graph_(graph), execution_(execution), kinds_(graph.tensors.size()) {}

  void probe(onnx::GraphProto& proto, uint32_t id) {
    for (const auto& input : proto.input())
      kinds_[graph_.find_tensor(id, input.name())] = kind_of(input.type());
    HashMap<const onnx::NodeProto*, onnx::NodeProto*> twins;
    for (int at = 0; at < proto.node_size(); ++at)
      twins[&graph_.graphs[id].proto->node(at)] = proto.mutable_node(at);

    const std::string seed = std::string(kProbePrefix) + "seed_" + std::to_string(id);
    std::vector<onnx::NodeProto> steps;
    for (int count = 0; count < (id == 0 ? kStartProbes : 1); ++count)
      steps.push_back(make_probe(id == 0 ? kStartProbe : entry_probe(id), seed));
    for (const uint32_t node : execution_.order[id]) {
      onnx::NodeProto& twin = *twins.at(graph_.nodes[node].proto);
      auto subgraph = graph_.nodes[node].subgraphs.begin();
      for (onnx::AttributeProto& attribute : *twin.mutable_attribute()) {
        if (attribute.has_g()) probe(*attribute.mutable_g(), *subgraph++);
      }
      learn_kinds(graph_.nodes[node]);
      add_steps(node, twin, seed, steps);
    }
    for (int count = 0; id == 0 && count < kCalibrationProbes; ++count)
      steps.push_back(make_probe(kCalibrationProbe, seed));

    auto& nodes = *proto.mutable_node();
    nodes.erase(std::remove_if(nodes.begin(), nodes.end(),
                               [](const onnx::NodeProto& node) { return node.op_type().empty(); }),
                nodes.end());
    add_seed(proto, seed);
    // ORT starts from the last node that feeds no other, so these dictate the order.
    for (onnx::NodeProto& step : steps | std::views::reverse) *proto.add_node() = std::move(step);
    // ORT also sorts by priority. Probes at the end of the file would all wait in its queue, which is a list.
    // Only the main graph may be out of topological order.
    if (id == 0)
      std::rotate(nodes.pointer_begin(), nodes.pointer_end() - std::ssize(steps), nodes.pointer_end());
  }

 private:
  /// A Constant, since before IR version 4 an initializer would also have to be an input.
  static void add_seed(onnx::GraphProto& proto, const std::string& name) {
    onnx::NodeProto& node = *proto.add_node();
    node.set_op_type("Constant");
    node.add_output(name);
    onnx::AttributeProto& value = *node.add_attribute();
    value.set_name("value");
    value.set_type(onnx::AttributeProto::TENSOR);
    value.mutable_t()->set_data_type(onnx::TensorProto::FLOAT);
    value.mutable_t()->add_dims(1);
    value.mutable_t()->add_float_data(0);
  }

  onnx::NodeProto make_node(const std::string& op, std::string_view input) {
    onnx::NodeProto node;
    node.set_op_type(op);
    node.set_name(std::string(kProbePrefix) + std::to_string(added_++));
    node.add_input(input);
    return node;
  }

  onnx::NodeProto make_probe(int64_t id, std::string_view input) {
    onnx::NodeProto node = make_node(kProbeOp, input);
    node.set_domain(kProbeDomain);
    onnx::AttributeProto& attribute = *node.add_attribute();
    attribute.set_name("id");
    attribute.set_type(onnx::AttributeProto::INT);
    attribute.set_i(id);
    return node;
  }

  ValueKind kind(uint32_t tensor) const { return tensor == kNone ? ValueKind() : kinds_[tensor]; }

  ValueKind kind_of_output(const GraphIndex::Node& node, int slot) const {
    const std::string& op = node.op();
    if (is_one_of(
            op, {"SequenceConstruct", "SequenceEmpty", "SequenceInsert", "SequenceErase", "SplitToSequence"}))
      return {ValueKind::kSequence};
    if (op == "ZipMap") return {ValueKind::kOther};
    if (op == "Identity") return kind(node.input(0));
    if (op == "OptionalGetElement") return {kind(node.input(0)).base};
    if (op == "Optional")
      return {node.attribute("type") != nullptr ? kind_of(node.attribute("type")->tp()).base
                                                : kind(node.input(0)).base,
              true};
    if (op != "If" && op != "Loop") return {};
    const auto& outputs = graph_.graphs[node.subgraphs.at(0)].proto->output();
    const int position = op == "Loop" ? slot + 1 : slot;
    return position < outputs.size() ? kind(graph_.find_tensor(node.subgraphs[0], outputs[position].name()))
                                     : ValueKind();
  }

  void learn_kinds(const GraphIndex::Node& node) {
    for (int slot = 0; const uint32_t output : node.outputs) {
      if (output != kNone) kinds_[output] = kind_of_output(node, slot);
      ++slot;
    }
  }

  void add_steps(uint32_t id, onnx::NodeProto& twin, const std::string& seed,
                 std::vector<onnx::NodeProto>& steps) {
    const uint32_t output = graph_.nodes[id].first_output();
    const ValueKind value = kind(output);
    if (output == kNone || value.base == ValueKind::kOther) {
      if (output != kNone && !graph_.tensors[output].uses.empty())
        fail("node {} passes on a map, which no probe can follow", graph_.nodes[id].name);
      // It feeds no node, so its place among the probes fixes when it runs.
      steps.push_back(std::exchange(twin, {}));
      steps.push_back(make_probe(id, seed));
    } else if (value.is_optional || value.base == ValueKind::kSequence) {
      onnx::NodeProto adapter =
          make_node(value.is_optional ? "OptionalHasElement" : "SequenceLength", graph_.tensors[output].name);
      adapter.add_output(adapter.name());
      steps.push_back(make_probe(id, adapter.name()));
      steps.push_back(std::move(adapter));
    } else {
      steps.push_back(make_probe(id, graph_.tensors[output].name));
    }
  }

  const GraphIndex& graph_;
  const Execution& execution_;
  std::vector<ValueKind> kinds_;
  size_t added_ = 0;
};

}  // namespace

void add_probes(onnx::ModelProto& model, const GraphIndex& graph, const Execution& execution) {
  Prober(graph, execution).probe(*model.mutable_graph(), 0);
  onnx::OperatorSetIdProto& opset = *model.add_opset_import();
  opset.set_domain(kProbeDomain);
  opset.set_version(1);
}

}  // namespace ortprof
