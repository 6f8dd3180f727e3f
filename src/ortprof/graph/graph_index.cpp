#include "ortprof/graph/graph_index.hpp"

#include <algorithm>
#include <set>

#include "ortprof/base/text.hpp"
#include "ortprof/graph/tensors/tensor_proto.hpp"
#include "ortprof/profile/ort_names.hpp"

namespace ortprof {

uint32_t GraphIndex::Node::first_output() const {
  const auto found = std::ranges::find_if(outputs, [](uint32_t tensor) { return tensor != kNone; });
  return found == outputs.end() ? kNone : *found;
}

std::vector<uint32_t> GraphIndex::Node::reads() const {
  std::vector<uint32_t> all = inputs;
  all.insert(all.end(), captured.begin(), captured.end());
  std::erase(all, kNone);
  return all;
}

const onnx::AttributeProto* GraphIndex::Node::attribute(std::string_view attribute_name) const {
  for (const onnx::AttributeProto& found : proto->attribute()) {
    if (found.name() == attribute_name) return &found;
  }
  return nullptr;
}

int64_t GraphIndex::Node::integer(std::string_view attribute_name, int64_t if_absent) const {
  const onnx::AttributeProto* found = attribute(attribute_name);
  return found != nullptr ? found->i() : if_absent;
}

GraphIndex::GraphIndex(const onnx::ModelProto& viewed) : model(viewed) {
  add_graph(model.graph(), kNone, "");
}

uint32_t GraphIndex::define(uint32_t graph, std::string_view name) {
  if (name.empty()) return kNone;
  const auto [entry, is_new] = graphs[graph].tensors.try_emplace(name, static_cast<uint32_t>(tensors.size()));
  if (is_new) tensors.push_back({.name = name, .graph = graph});
  return entry->second;
}

uint32_t GraphIndex::find_tensor(uint32_t graph, std::string_view name) const {
  for (;; graph = nodes[graphs[graph].owner].graph) {
    if (const auto found = graphs[graph].tensors.find(name); found != graphs[graph].tensors.end())
      return found->second;
    if (graphs[graph].owner == kNone) return kNone;
  }
}

uint32_t GraphIndex::use(uint32_t graph, std::string_view name) {
  const uint32_t tensor = find_tensor(graph, name);
  for (; tensor != kNone && graph != tensors[tensor].graph; graph = nodes[graphs[graph].owner].graph) {
    nodes[graphs[graph].owner].captured.push_back(tensor);
  }
  return tensor;
}

const onnx::TensorProto* GraphIndex::constant_of(const onnx::NodeProto& proto) {
  const onnx::AttributeProto& value = proto.attribute(0);
  if (value.has_t()) return &value.t();
  onnx::TensorProto& tensor = spelled_as_attributes_.emplace_back();
  tensor.set_data_type(value.has_f() || value.floats_size() > 0 ? onnx::TensorProto::FLOAT
                                                                : onnx::TensorProto::INT64);
  if (value.has_f()) tensor.add_float_data(value.f());
  if (value.has_i()) tensor.add_int64_data(value.i());
  tensor.mutable_float_data()->MergeFrom(value.floats());
  tensor.mutable_int64_data()->MergeFrom(value.ints());
  if (!value.has_f() && !value.has_i()) tensor.add_dims(value.floats_size() + value.ints_size());
  return &tensor;
}

void GraphIndex::add_node(const onnx::NodeProto& proto, uint32_t graph) {
  const auto id = static_cast<uint32_t>(nodes.size());
  const std::string unnamed =
      name_of_unnamed(proto.op_type(), static_cast<uint32_t>(graphs[graph].nodes.size()));
  nodes.push_back({.proto = &proto, .name = proto.name().empty() ? unnamed : proto.name(), .graph = graph});
  graphs[graph].nodes.push_back(id);
  for (const std::string& name : proto.input()) {
    const uint32_t tensor = use(graph, name);
    if (tensor != kNone) tensors[tensor].uses.push_back({id, static_cast<uint32_t>(nodes[id].inputs.size())});
    nodes[id].inputs.push_back(tensor);
  }
  for (const std::string& name : proto.output()) {
    const uint32_t tensor = define(graph, name);
    if (tensor != kNone) tensors[tensor].producer = id;
    nodes[id].outputs.push_back(tensor);
  }
  for (const onnx::AttributeProto& attribute : proto.attribute()) {
    if (!attribute.has_g()) continue;
    const uint32_t subgraph = add_graph(attribute.g(), id, attribute.name());
    nodes[id].subgraphs.push_back(subgraph);
  }
}

uint32_t GraphIndex::add_graph(const onnx::GraphProto& proto, uint32_t owner, std::string_view attribute) {
  const auto graph = static_cast<uint32_t>(graphs.size());
  graphs.push_back({.proto = &proto, .owner = owner, .attribute = attribute});
  const auto define_constant = [&](std::string_view name, const onnx::TensorProto* value) {
    if (const uint32_t tensor = define(graph, name); tensor != kNone) tensors[tensor].constant = value;
  };
  const auto is_constant = [](const onnx::NodeProto& node) {
    return node.op_type() == "Constant" && node.output_size() == 1 && node.attribute_size() == 1;
  };
  for (const auto& input : proto.input()) define(graph, input.name());
  for (const auto& initializer : proto.initializer()) define_constant(initializer.name(), &initializer);
  // ORT accepts nodes in any order, so all outputs are known before any is used.
  for (const auto& node : proto.node()) {
    for (const std::string& output : node.output())
      define_constant(output, is_constant(node) ? constant_of(node) : nullptr);
  }
  for (const auto& node : proto.node()) {
    if (!is_constant(node)) add_node(node, graph);
  }
  for (const auto& output : proto.output()) use(graph, output.name());
  // An input's own type goes last, so that it counts.
  for (const auto* list : {&proto.output(), &proto.value_info(), &proto.input()}) {
    for (const onnx::ValueInfoProto& value : *list) {
      const auto own = graphs[graph].tensors.find(value.name());
      if (own == graphs[graph].tensors.end()) continue;
      tensors[own->second].declared_type = &value.type();
      tensors[own->second].is_output |= list == &proto.output();
    }
  }
  return graph;
}

const GraphIndex::Node* GraphIndex::producer(uint32_t tensor) const {
  return tensor == kNone || tensors[tensor].producer == kNone ? nullptr : &nodes[tensors[tensor].producer];
}

const onnx::TensorProto* GraphIndex::weights(uint32_t tensor) const {
  constexpr int kMostSteps = 4;
  for (int step = 0; step < kMostSteps; ++step) {
    const Node* node = producer(tensor);
    if (node == nullptr || !is_one_of(node->op(), {"DequantizeLinear", "QuantizeLinear", "Cast", "Identity"}))
      break;
    tensor = node->input(0);
  }
  return constant(tensor);
}

std::vector<Path> GraphIndex::external_files(const Path& model_file) const {
  std::set<Path> files;
  for (const Tensor& tensor : tensors) {
    const auto data = tensor.constant == nullptr
                          ? std::nullopt
                          : external_data_of(*tensor.constant, model_file.parent_path());
    if (data && data->file != model_file.parent_path() / model_file.filename()) files.insert(data->file);
  }
  return {files.begin(), files.end()};
}

bool GraphIndex::Node::is_random() const {
  const bool trains = op() == "Dropout" && input(2) != kNone;
  return trains || op().starts_with("Random") || is_one_of(op(), {"Bernoulli", "Multinomial", "Sampling"});
}

uint32_t GraphIndex::overridable_weights() const {
  // Before IR version 4 all had to be listed, and ORT takes them as constants.
  if (model.ir_version() < 4) return 0;
  return static_cast<uint32_t>(std::ranges::count_if(
      model.graph().input(),
      [&](const onnx::ValueInfoProto& input) { return constant(find_tensor(0, input.name())) != nullptr; }));
}

uint32_t GraphIndex::float_nbits_products() const {
  return static_cast<uint32_t>(std::ranges::count_if(nodes, [](const Node& node) {
    return node.op() == "MatMulNBits" && node.integer("accuracy_level", 0) != kInt8Level;
  }));
}

bool GraphIndex::has_random_nodes() const { return std::ranges::any_of(nodes, &Node::is_random); }

}  // namespace ortprof
