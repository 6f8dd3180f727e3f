#include "ortprof/worker/model_edits.hpp"

#include <onnx/defs/attr_proto_util.h>

#include <algorithm>
#include <fstream>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/graph/mapping/source_graph.hpp"
#include "ortprof/graph/model_file.hpp"

namespace ortprof {
namespace {

bool is_layer(const SourceGraph& source, const GraphIndex::Node& node) {
  const uint32_t weights = node.input(1);
  if (!is_one_of(node.op(), {"MatMul", "Gemm", "Conv", "Attention", "LSTM"}) || weights == kNone ||
      !source.is_constant(weights))
    return false;
  if (node.graph != 0 && node.proto->name().empty()) return false;
  const onnx::TensorProto* stored = source.index.weights(weights);
  const GraphIndex::Node* maker = source.index.producer(weights);
  return (maker == nullptr || maker->op() != "DequantizeLinear") &&
         (stored == nullptr || stored->data_type() == onnx::TensorProto::FLOAT);
}

/// Copies the files of a model's weights into one, and points the model there.
void gather_weights(onnx::ModelProto& model, const Path& folder, const Path& destination) {
  constexpr std::streamoff kAlignment = 1 << 16;  // so that ORT can still map each tensor
  std::ofstream data;
  std::map<std::string, std::streamoff> starts;
  const auto move = [&](onnx::TensorProto& tensor) {
    if (tensor.data_location() != onnx::TensorProto::EXTERNAL) return;
    std::map<std::string, std::string> entries{{"offset", "0"}};
    for (const auto& entry : tensor.external_data()) entries[entry.key()] = entry.value();
    if (!data.is_open()) data.open(destination, std::ios::binary);
    const auto [start, is_new] =
        starts.try_emplace(entries["location"], (data.tellp() + (kAlignment - 1)) / kAlignment * kAlignment);
    if (is_new &&
        !(data.seekp(start->second) << std::ifstream(folder / start->first, std::ios::binary).rdbuf())
             .flush())
      fail_with_errno("cannot write " + destination.string());
    entries["location"] = destination.filename();
    entries["offset"] =
        std::to_string(start->second + parse_number<std::streamoff>(entries["offset"]).value_or(0));
    entries.erase("checksum");
    tensor.clear_external_data();
    for (const auto& [key, value] : entries) {
      onnx::StringStringEntryProto& entry = *tensor.add_external_data();
      entry.set_key(key);
      entry.set_value(value);
    }
  };
  for_each_graph(*model.mutable_graph(), [&](onnx::GraphProto& graph) {
    std::ranges::for_each(*graph.mutable_initializer(), move);
    for (onnx::NodeProto& node : *graph.mutable_node()) {
      for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
        if (attribute.has_t()) move(*attribute.mutable_t());
      }
    }
  });
}

void take_weights_out_of_inputs(onnx::ModelProto& model) {
  HashSet<std::string> weights;
  for (const onnx::TensorProto& initializer : model.graph().initializer()) weights.insert(initializer.name());
  auto& inputs = *model.mutable_graph()->mutable_input();
  inputs.erase(
      std::remove_if(inputs.begin(), inputs.end(),
                     [&](const onnx::ValueInfoProto& input) { return weights.contains(input.name()); }),
      inputs.end());
}

void compute_in_int8(onnx::GraphProto& graph) {
  for (onnx::NodeProto& node : *graph.mutable_node()) {
    if (node.op_type() != "MatMulNBits") continue;
    const auto given =
        std::ranges::find(*node.mutable_attribute(), "accuracy_level", &onnx::AttributeProto::name);
    (given != node.mutable_attribute()->end() ? *given : *node.add_attribute()) =
        onnx::MakeAttribute("accuracy_level", kInt8Level);
  }
}

/// The output then holds the probabilities as one tensor.
void drop_zip_maps(onnx::GraphProto& graph) {
  for (onnx::NodeProto& node : *graph.mutable_node()) {
    const auto output = std::ranges::find(
        *graph.mutable_output(), node.output_size() > 0 ? node.output(0) : "", &onnx::ValueInfoProto::name);
    if (node.op_type() != "ZipMap" || output == graph.mutable_output()->end()) continue;
    node.set_op_type("Identity");
    node.clear_domain();
    node.clear_attribute();
    output->mutable_type()->mutable_tensor_type()->set_elem_type(onnx::TensorProto::FLOAT);
  }
}

}  // namespace

ModelSurvey survey_model(const GraphIndex& graph, const Path& file) {
  constexpr uintmax_t kLargestInline = uintmax_t{1} << 30;
  const SourceGraph source(graph);
  ModelSurvey survey{.is_large = std::filesystem::file_size(file) > kLargestInline ||
                                 !graph.external_files(file).empty()};
  for (const auto& opset : graph.model.opset_import()) {
    if (is_one_of(opset.domain(), {"", "ai.onnx"})) survey.opset = opset.version();
  }
  survey.lists_all_weights = graph.model.ir_version() < 4;
  HashSet<std::string_view> initializers;
  for (const GraphIndex::Graph& each : graph.graphs) {
    for (const onnx::TensorProto& initializer : each.proto->initializer())
      initializers.insert(initializer.name());
  }
  // For each tensor, the last convolution from which only followers lead to it, counted from 1.
  std::vector<size_t> leader(graph.tensors.size());
  for (const GraphIndex::Node& node : graph.nodes) {
    survey.has_softmax |= node.op() == "Softmax";
    survey.has_unnamed_nodes |= node.proto->name().empty();
    if (node.first_output() == kNone) continue;
    size_t& own = leader[node.first_output()];
    if (is_layer(source, node)) {
      survey.layers.push_back({node.name, node.op(), {}, node.graph != 0});
      survey.needs_folding |=
          node.op() == "Conv" || !initializers.contains(graph.tensors[node.input(1)].name);
      survey.shares_gemm_weights |= node.op() == "Gemm" && node.integer("transB", 0) != 0 &&
                                    graph.tensors[node.input(1)].uses.size() > 1;
      own = node.op() == "Conv" ? survey.layers.size() : 0;
      continue;
    }
    const bool is_static = std::ranges::count(kStaticOps, node.op()) > 0;
    const bool is_folded = is_one_of(node.op(), {"BatchNormalization", "Identity"});
    for (const uint32_t tensor : (is_static && !is_one_of(node.op(), {"Conv", "Gemm", "MatMul"})) || is_folded
                                     ? node.reads()
                                     : std::vector<uint32_t>())
      own = std::max(own, leader[tensor]);
    if (is_static) (own > 0 ? survey.layers[own - 1].followers : survey.other_nodes).push_back(node.name);
  }
  return survey;
}

void edit_model(const Path& file, const std::vector<Rewrite>& edits, const Path& destination) {
  onnx::ModelProto model = read_whole_model(file);
  if (std::ranges::count(edits, Rewrite::kWeightsOutOfInputs) > 0) take_weights_out_of_inputs(model);
  if (std::ranges::count(edits, Rewrite::kInt8Arithmetic) > 0)
    for_each_graph(*model.mutable_graph(), compute_in_int8);
  if (std::ranges::count(edits, Rewrite::kDropZipMap) > 0) drop_zip_maps(*model.mutable_graph());
  gather_weights(model, file.parent_path(), destination.string() + ".data");
  write_model(model, destination);
}

}  // namespace ortprof
