#include "ortprof/graph/mapping/source_graph.hpp"

#include <algorithm>
#include <numeric>

#include "ortprof/base/text.hpp"
#include "ortprof/graph/tensors/tensor_proto.hpp"
#include "ortprof/profile/module_path.hpp"
#include "ortprof/profile/ort_names.hpp"

namespace ortprof {
namespace {

/// PyTorch's exporter writes ['', 'layer1', 'layer1.0', 'layer1.0.conv1', 'conv2d']: each module by
/// its full name, then the call.
std::string module_of_scopes(std::string_view text) {
  std::vector<std::string> scopes = split(trim(text, "[]"), ',');
  scopes.pop_back();
  std::string module;
  std::string outer;
  for (const std::string& quoted : scopes) {
    const std::string scope(trim(quoted, " '\""));
    if (scope.empty()) continue;
    module += (module.empty() ? "" : "/") +
              (scope.starts_with(outer + ".") ? scope.substr(outer.size() + 1) : scope);
    outer = scope;
  }
  return module;
}

}  // namespace

bool is_no_op(const GraphIndex::Node& node) { return node.op() == "Identity" || node.op() == "Dropout"; }

bool is_form_of(std::string_view op, std::string_view source_op) {
  const auto multiplies = [](std::string_view name) { return contains_any(name, {"MatMul", "Gemm"}); };
  if (multiplies(op) || multiplies(source_op)) return multiplies(op) && multiplies(source_op);
  for (const std::string_view prefix : {"Nhwc", "Fused", "QLinear", "DynamicQuantize"}) {
    if (op != source_op && op.starts_with(prefix)) op.remove_prefix(prefix.size());
  }
  return op == source_op;
}

SourceGraph::SourceGraph(const GraphIndex& graph)
    : index(graph), classes_(graph.tensors.size()), constant_(graph.tensors.size()) {
  std::iota(classes_.begin(), classes_.end(), 0);
  HashMap<std::string, uint32_t> first_with_signature;
  const auto classify = [&](uint32_t tensor, const std::string& signature) {
    classes_[tensor] =
        first_with_signature.try_emplace(std::to_string(graph.tensors[tensor].graph) + signature, tensor)
            .first->second;
  };
  for (uint32_t tensor = 0; tensor < graph.tensors.size(); ++tensor) {
    constant_[tensor] = graph.constant(tensor) != nullptr;
    const std::vector<double> values = constant_values(graph.constant(tensor));
    if (values.empty()) continue;
    classify(tensor,
             "=" + to_string(dims_of(*graph.constant(tensor))) +
                 std::string(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(double)));
  }
  for (uint32_t id = 0; id < graph.nodes.size(); ++id) {
    const GraphIndex::Node& node = graph.nodes[id];
    by_name_[node.name].push_back(id);
    const bool is_pure = node.subgraphs.empty() && !node.is_random();
    const bool folds =
        is_pure && std::ranges::all_of(node.reads(), [&](uint32_t tensor) { return constant_[tensor]; });
    std::string signature = ":" + node.op();
    for (const uint32_t input : node.inputs)
      signature += " " + std::to_string(input == kNone ? kNone : classes_[input]);
    for (const auto& attribute : node.proto->attribute())
      signature += is_pure ? attribute.SerializeAsString() : "";
    for (const uint32_t output : node.outputs) {
      signature += "'";
      if (output == kNone) continue;
      constant_[output] = folds;
      if (is_pure) classify(output, signature);
      if (is_no_op(node) && node.input(0) != kNone) classes_[output] = classes_[node.input(0)];
    }
  }
}

uint32_t SourceGraph::find_node(std::string_view name, uint32_t scope) const {
  // A fusion keeps a name before its own: "NAME/MatMulScaleFusion/", "NAME/duplicated".
  const std::string_view whole_name = name;
  auto found = by_name_.find(name);
  for (name = without_token(name); found == by_name_.end() && !name.empty();) {
    found = by_name_.find(name);
    const size_t slash = trim(name, "/").empty() ? name.npos : without_suffix(name, "/").rfind('/');
    name = slash != name.npos && contains_any(name.substr(slash), {"Fusion", "duplicated"})
               ? name.substr(0, slash)
               : "";
  }
  if (found == by_name_.end()) return find_inlined(whole_name, scope);
  const auto in_scope =
      std::ranges::find(found->second, scope, [&](uint32_t node) { return index.nodes[node].graph; });
  if (in_scope != found->second.end()) return *in_scope;
  return found->second.size() == 1 ? found->second.front() : kNone;
}

/// ORT expands SequenceMap into a Loop, and names the body's nodes "_inlfunc_SequenceMap_NAME".
uint32_t SourceGraph::find_inlined(std::string_view name, uint32_t scope) const {
  const uint32_t owner = index.graphs[scope].owner;
  const std::string prefix = owner == kNone ? "" : "_inlfunc_" + index.nodes[owner].op() + "_";
  return owner != kNone && name.starts_with(prefix) ? find_node(name.substr(prefix.size()), scope) : kNone;
}

uint32_t SourceGraph::find_blocked_tensor(std::string_view node_name, uint32_t scope) const {
  std::string_view name = without_token(node_name);
  if (!name.ends_with("_nchwc")) return kNone;
  name = without_suffix(name, "_nchwc");
  for (const std::string_view suffix : {"", "_bn", "_mul"}) {
    if (const uint32_t tensor = index.find_tensor(scope, without_suffix(name, suffix)); tensor != kNone)
      return tensor;
  }
  return kNone;
}

uint32_t SourceGraph::reader(uint32_t tensor, std::initializer_list<std::string_view> ops) const {
  for (const GraphIndex::Use& use : index.tensors[tensor].uses) {
    const GraphIndex::Node& node = index.nodes[use.node];
    if (node.first_output() == kNone) continue;
    const uint32_t found = is_one_of(node.op(), ops) ? use.node
                           : is_no_op(node)          ? reader(node.first_output(), ops)
                                                     : kNone;
    if (found != kNone) return found;
  }
  return kNone;
}

uint32_t SourceGraph::principal(const std::vector<uint32_t>& nodes, std::string_view op) const {
  const auto found =
      std::ranges::find_if(nodes, [&](uint32_t node) { return is_form_of(op, index.nodes[node].op()); });
  return found == nodes.end() ? kNone : *found;
}

std::string SourceGraph::module_of(uint32_t node) const {
  for (const auto& entry : index.nodes[node].proto->metadata_props()) {
    if (entry.key() == "pkg.torch.onnx.name_scopes") return module_of_scopes(entry.value());
  }
  return module_of_name(index.nodes[node].name);
}

std::string SourceGraph::plain_name(uint32_t tensor) const {
  // A quantiser drops a Relu before a QuantizeLinear, and keeps its name. So only the quantised tensor is the
  // same.
  const GraphIndex::Tensor& own = index.tensors[tensor];
  const auto quantises = [&](const GraphIndex::Use& use) {
    return index.nodes[use.node].op() == "QuantizeLinear";
  };
  if (is_constant(tensor) ||
      (!own.is_output && !own.uses.empty() && std::ranges::all_of(own.uses, quantises)))
    return "";
  const GraphIndex::Node* producer = index.producer(tensor);
  for (int step = 0; step < 2 && producer != nullptr && producer->input(0) != kNone &&
                     is_one_of(producer->op(), {"QuantizeLinear", "DequantizeLinear"});
       ++step)
    producer = index.producer(tensor = producer->input(0));
  std::string_view name = without_suffix(index.tensors[tensor].name, "_QuantizeLinear_Input");
  if (producer != nullptr && producer->op() != "DynamicQuantizeLinear")
    name = without_suffix(name, "_quantized");
  const std::string_view graph = index.graphs[index.tensors[tensor].graph].attribute;
  return graph.empty() ? std::string(name) : std::string(graph) + " > " + std::string(name);
}

Origin SourceGraph::origin(const std::vector<uint32_t>& nodes, std::string_view op, Mapping mapping) const {
  Origin result{.mapping = nodes.empty() ? Mapping::kUnknown : mapping};
  const uint32_t main = mapping == Mapping::kExact ? principal(nodes, op) : kNone;
  std::vector<std::string> modules;
  for (const uint32_t node : nodes) {
    result.source_nodes.push_back(index.nodes[node].name);
    if (std::string module = module_of(node); !module.empty() && (main == kNone || main == node))
      modules.push_back(std::move(module));
  }
  result.module = common_module(modules);
  return result;
}

}  // namespace ortprof
