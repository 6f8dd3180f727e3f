#include "ortprof/graph/taps.hpp"

#include <onnx/defs/attr_proto_util.h>

#include <algorithm>
#include <ranges>

#include "ortprof/base/text.hpp"
#include "ortprof/graph/annotate.hpp"
#include "ortprof/graph/tensors/element_type.hpp"

namespace ortprof {
namespace {

constexpr const char* kBlockedDomain = "com.microsoft.nchwc";

/// A blocked tensor stays so until a ReorderOutput.
std::vector<bool> find_blocked(const GraphIndex& graph, const Execution& execution) {
  std::vector<bool> is_blocked(graph.tensors.size());
  for (const uint32_t id : execution.order | std::views::join) {
    const GraphIndex::Node& node = graph.nodes[id];
    if (node.first_output() == kNone || is_one_of(node.op(), {"ReorderOutput", "Shape"})) continue;
    is_blocked[node.first_output()] =
        node.proto->domain() == kBlockedDomain ||
        std::ranges::any_of(node.reads(), [&](uint32_t tensor) { return is_blocked[tensor]; });
  }
  return is_blocked;
}

/// Each reader of a quantised tensor takes its scale and zero point right after it. Some nodes only pass it
/// on.
std::vector<std::string> find_quantisation(const GraphIndex& graph, uint32_t tensor) {
  for (const auto& [id, slot] : graph.tensors[tensor].uses) {
    const GraphIndex::Node& reader = graph.nodes[id];
    std::vector<std::string> names;
    if (reader.op().starts_with("QLinear") || is_one_of(reader.op(), {"DequantizeLinear", "QGemm"})) {
      for (const uint32_t input : {reader.input(slot + 1), reader.input(slot + 2)}) {
        const onnx::TensorProto* value = graph.constant(input);
        if (value == nullptr || !std::ranges::all_of(value->dims(), [](int64_t size) { return size == 1; }))
          break;
        names.emplace_back(graph.tensors[input].name);
      }
    } else if (slot == 0 && reader.first_output() != kNone &&
               contains_any(reader.op(), {"MaxPool", "Transpose", "Reshape", "Flatten", "queeze", "Resize",
                                          "Slice", "Split", "Pad"})) {
      names = find_quantisation(graph, reader.first_output());
    }
    if (!names.empty()) return names;
  }
  return {};
}

/// The nodes that take the tensor from `value` back to its own name.
std::vector<onnx::NodeProto> tap_nodes(const Tap& tap, size_t id, std::string value,
                                       std::string_view own_name) {
  std::vector<onnx::NodeProto> nodes;
  const auto add = [&](const char* op, const char* domain,
                       std::span<const std::string> more_inputs = {}) -> onnx::NodeProto& {
    onnx::NodeProto& node = nodes.emplace_back();
    node.set_op_type(op);
    node.set_domain(domain);
    node.add_input(value);
    for (const std::string& input : more_inputs) node.add_input(input);
    node.add_output(value += "'");
    return node;
  };
  if (!tap.quantisation.empty()) add("DequantizeLinear", "", tap.quantisation);
  if (tap.blocked_channels > 0)
    *add("ReorderOutput", kBlockedDomain).add_attribute() =
        onnx::MakeAttribute("channels", tap.blocked_channels);
  *add(kTapOp, kTapDomain).add_attribute() = onnx::MakeAttribute("id", static_cast<int64_t>(id));
  if (tap.blocked_channels > 0) add("ReorderInput", kBlockedDomain);
  if (!tap.quantisation.empty()) add("QuantizeLinear", "", tap.quantisation);
  nodes.back().set_output(0, own_name);
  return nodes;
}

void tap_graph(onnx::GraphProto& proto, const GraphIndex& graph, uint32_t id, const std::vector<Tap>& taps,
               const HashMap<uint32_t, size_t>& tap_of) {
  auto indexed = graph.graphs[id].nodes.begin();
  auto original = graph.graphs[id].proto->node().begin();
  for (onnx::NodeProto& node : std::exchange(*proto.mutable_node(), {})) {
    onnx::NodeProto& kept = *proto.add_node() = std::move(node);
    if (indexed == graph.graphs[id].nodes.end() || graph.nodes[*indexed].proto != &*original++) continue;
    const GraphIndex::Node& known = graph.nodes[*indexed++];
    auto subgraph = known.subgraphs.begin();
    for (onnx::AttributeProto& attribute : *kept.mutable_attribute()) {
      if (attribute.has_g()) tap_graph(*attribute.mutable_g(), graph, *subgraph++, taps, tap_of);
    }
    for (int slot = 0; slot < kept.output_size(); ++slot) {
      const auto found = tap_of.find(known.outputs[static_cast<size_t>(slot)]);
      if (found == tap_of.end()) continue;
      kept.set_output(slot, "ortprof_tap_" + std::to_string(found->second));
      for (onnx::NodeProto& added :
           tap_nodes(taps[found->second], found->second, kept.output(slot), graph.tensors[found->first].name))
        *proto.add_node() = std::move(added);
    }
  }
}

}  // namespace

std::vector<Tap> plan_taps(const GraphIndex& source, const GraphIndex& optimised, const Execution& execution,
                           Profile& traced) {
  const std::vector<bool> is_blocked = find_blocked(optimised, execution);
  const HashMap<uint32_t, int64_t> channels = unpadded_channels(source, optimised);
  std::vector<const Shapes*> shapes(traced.nodes.size());
  for (const Call& call : traced.calls) shapes[call.node] = &traced.shapes[call.shapes];
  std::vector<uint32_t> twins(traced.nodes.size(), kNone);
  for (uint32_t id = 0; id < optimised.nodes.size(); ++id) {
    if (execution.profiled[id] != kNone) twins[execution.profiled[id]] = id;
  }

  std::vector<Tap> taps;
  HashSet<std::string> seen;
  for (uint32_t id = 0; id < twins.size(); ++id) {
    std::vector<std::string>& names = traced.nodes[id].origin.tensors;
    // A trace lists no sequence or map.
    if (twins[id] == kNone || shapes[id] == nullptr || shapes[id]->outputs.size() != names.size())
      names.clear();
    if (names.empty()) continue;
    std::vector<uint32_t> outputs = optimised.nodes[twins[id]].outputs;
    std::erase(outputs, kNone);
    for (size_t slot = 0; slot < names.size(); ++slot) {
      const auto& [type_name, dims] = shapes[id]->outputs[slot];
      const ElementType* type = find_element_type(type_name);
      const uint32_t tensor = outputs[slot];
      const bool is_readable = type != nullptr && type->family < ElementType::kString && type->bits >= 8 &&
                               (!is_blocked[tensor] || dims.size() == 4);
      // A change of layout alone has no error to show.
      if (names[slot].empty() || !is_readable || traced.nodes[id].op == "ReorderInput" ||
          !seen.insert(names[slot]).second) {
        names[slot].clear();
        continue;
      }
      Tap& tap = taps.emplace_back(
          Tap{names[slot], tensor, id, !names[slot].ends_with(optimised.tensors[tensor].name)});
      if (is_blocked[tensor])
        std::tie(tap.blocked_channels, tap.channels) =
            std::pair(dims[1], channels.contains(tensor) ? std::min(channels.at(tensor), dims[1]) : dims[1]);
      if (type->is_integer() && type->bits == 8) tap.quantisation = find_quantisation(optimised, tensor);
    }
  }
  return taps;
}

void add_taps(onnx::ModelProto& model, const GraphIndex& graph, const std::vector<Tap>& taps) {
  HashMap<uint32_t, size_t> tap_of;
  for (size_t id = 0; id < taps.size(); ++id) tap_of[taps[id].tensor] = id;
  tap_graph(*model.mutable_graph(), graph, 0, taps, tap_of);
  onnx::OperatorSetIdProto& opset = *model.add_opset_import();
  opset.set_domain(kTapDomain);
  opset.set_version(1);
}

}  // namespace ortprof
