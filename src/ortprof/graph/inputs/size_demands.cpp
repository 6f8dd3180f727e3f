#include "ortprof/graph/inputs/size_demands.hpp"

#include <fmt/format.h>
#include <onnx/defs/schema.h>
#include <onnx/shape_inference/implementation.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "ortprof/base/text.hpp"
#include "ortprof/graph/tensors/tensor_proto.hpp"

namespace ortprof {
namespace {

/// A node's inputs. An unknown size is NaN, and so is all that is computed from it.
struct Inputs {
  const GraphIndex& graph;
  const GraphIndex::Node& node;
  const HashMap<uint32_t, Dims>& shapes;

  const Dims* dims(size_t slot) const {
    const auto found = shapes.find(node.input(slot));
    return found == shapes.end() ? nullptr : &found->second;
  }
  int64_t rank(size_t slot) const { return dims(slot) != nullptr ? std::ssize(*dims(slot)) : 0; }
  double size(size_t slot, int64_t axis) const {
    if (axis < 0) axis += rank(slot);
    const int64_t size = axis >= 0 && axis < rank(slot) ? (*dims(slot))[static_cast<size_t>(axis)] : -1;
    return size < 0 ? NAN : static_cast<double>(size);
  }
  std::vector<double> values(size_t slot) const { return constant_values(graph.constant(node.input(slot))); }
  double list_length(std::initializer_list<std::string_view> attributes) const {
    for (const std::string_view name : attributes) {
      if (const onnx::AttributeProto* list = node.attribute(name))
        return list->ints_size() + list->floats_size() + list->strings_size();
    }
    return NAN;
  }
  bool is(std::initializer_list<std::string_view> ops) const { return is_one_of(node.op(), ops); }
};

std::optional<Demand> of_reshape(const Inputs& in) {
  const std::vector<double> target = in.values(1);
  if (target.empty() || in.dims(0) == nullptr) return std::nullopt;
  Demand demand{Demand::kEqual, 1, 1};
  for (int64_t axis = 0; axis < in.rank(0); ++axis) {
    const bool is_copied = axis < std::ssize(target) && target[static_cast<size_t>(axis)] == 0;
    if (!is_copied) demand.found *= in.size(0, axis);
  }
  for (const double size : target) {
    if (size > 0) demand.wanted *= size;
    if (size < 0) demand.kind = Demand::kMultiple;
  }
  return demand;
}

std::optional<Demand> of_lookup(const Inputs& in, int64_t axis) {
  Demand demand{Demand::kAtLeast, 0, in.size(0, axis)};
  for (const double index : in.values(1))
    demand.wanted = std::max(demand.wanted, index < 0 ? -index : index + 1);
  return demand;
}

/// Of the first axis that does not broadcast or, if all do, of the last on which neither side is 1.
std::optional<Demand> of_broadcast(const Inputs& in) {
  std::optional<Demand> demand;
  for (int64_t axis = -std::min(in.rank(0), in.rank(1)); axis < 0 && !(demand && demand->is_unmet());
       ++axis) {
    if (in.size(0, axis) > 1 && in.size(1, axis) > 1)
      demand = {Demand::kEqual, in.size(1, axis), in.size(0, axis)};
  }
  return demand;
}

std::optional<Demand> of_classical_model(const Inputs& in) {
  const double features = in.size(0, -1);
  if (in.is({"ZipMap"}))
    return Demand{Demand::kEqual, in.list_length({"classlabels_int64s", "classlabels_strings"}), features};
  if (in.is({"LinearClassifier", "LinearRegressor"}))
    return Demand{Demand::kEqual, in.list_length({"coefficients"}) / in.list_length({"intercepts"}),
                  features};
  if (in.is({"Scaler"}) && in.list_length({"scale"}) > 1)
    return Demand{Demand::kEqual, in.list_length({"scale"}), features};
  const onnx::AttributeProto* tested = in.node.attribute("nodes_featureids");
  if (tested == nullptr || tested->ints().empty()) return std::nullopt;
  return Demand{Demand::kAtLeast, static_cast<double>(std::ranges::max(tested->ints())) + 1, features};
}

std::optional<Demand> of_node(const Inputs& in) {
  const auto integer = [&](const char* name, int64_t usual) { return in.node.integer(name, usual); };
  if (in.is({"Reshape"})) return of_reshape(in);
  if (in.is({"Gather", "GatherElements"})) return of_lookup(in, integer("axis", 0));
  if (in.is({"ArrayFeatureExtractor"})) return of_lookup(in, -1);
  if (in.is({"Add", "Sub", "Mul", "Div", "PRelu", "LayerNormalization"})) return of_broadcast(in);
  if (in.is({"MatMul", "MatMulInteger", "Gemm"})) {
    return Demand{Demand::kEqual, in.size(1, integer("transB", 0) != 0 || in.rank(1) == 1 ? -1 : -2),
                  in.size(0, integer("transA", 0) != 0 ? 0 : -1)};
  }
  if (in.is({"Conv", "ConvInteger"}))
    return Demand{Demand::kEqual, in.size(1, 1) * static_cast<double>(integer("group", 1)), in.size(0, 1)};
  if (!in.is({"TopK", "Split"})) return of_classical_model(in);
  const std::vector<double> sizes = in.values(1);
  if (sizes.empty()) return std::nullopt;
  return in.is({"TopK"}) ? Demand{Demand::kAtLeast, sizes.front(), in.size(0, integer("axis", -1))}
                         : Demand{Demand::kEqual, std::reduce(sizes.begin(), sizes.end()),
                                  in.size(0, integer("axis", 0))};
}

/// Shapes that the exporter wrote down may hold for one size only.
void prepare(onnx::GraphProto& graph, const HashMap<std::string, Dims>& input_shapes) {
  graph.clear_value_info();
  graph.clear_output();
  for (onnx::ValueInfoProto& input : *graph.mutable_input()) {
    const auto given = input_shapes.find(input.name());
    if (given == input_shapes.end() || !input.type().has_tensor_type()) continue;
    onnx::TensorShapeProto& shape = *input.mutable_type()->mutable_tensor_type()->mutable_shape();
    shape.clear_dim();
    for (const int64_t size : given->second) shape.add_dim()->set_dim_value(size);
  }
  for (onnx::NodeProto& node : *graph.mutable_node()) {
    // These keep their input's shape, which ONNX does not infer.
    if (!is_one_of(node.op_type(), {"Normalizer", "Scaler", "Imputer"})) continue;
    node.set_op_type("Identity");
    node.clear_domain();
    node.clear_attribute();
  }
}

}  // namespace

bool Demand::is_unmet() const {
  if (std::isnan(found + wanted)) return false;
  return kind == kEqual ? found != wanted : kind == kAtLeast ? found < wanted : std::fmod(found, wanted) != 0;
}

std::string Demand::describe() const {
  return fmt::format("a size of {}{}, where it gets {}", std::array{"", "at least ", "a multiple of "}[kind],
                     wanted, found);
}

InferredShapes::InferredShapes(const GraphIndex& graph, const HashMap<std::string, Dims>& input_shapes)
    : graph_(graph) {
  onnx::ModelProto model = graph.model;
  prepare(*model.mutable_graph(), input_shapes);
  if (std::ranges::none_of(model.opset_import(), [](const auto& opset) { return opset.domain().empty(); }))
    model.add_opset_import()->set_version(1);
  try {
    onnx::shape_inference::InferShapes(
        model, onnx::OpSchemaRegistry::Instance(),
        onnx::ShapeInferenceOptions(/*check_type_val=*/false, /*strict_mode_val=*/0, /*data_prop_val=*/true));
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the shapes before the fault still count
  }
  for (const auto* list : {&model.graph().input(), &model.graph().value_info()}) {
    for (const onnx::ValueInfoProto& value : *list) {
      const uint32_t tensor = graph.find_tensor(0, value.name());
      if (tensor == kNone || !value.type().tensor_type().has_shape()) continue;
      Dims& dims = shapes_[tensor] = {};
      for (const auto& dim : value.type().tensor_type().shape().dim())
        dims.push_back(dim.has_dim_value() ? dim.dim_value() : -1);
    }
  }
  for (const auto& [name, tensor] : graph.graphs.front().tensors) {
    if (graph.constant(tensor) != nullptr) shapes_[tensor] = dims_of(*graph.constant(tensor));
  }
}

std::optional<Demand> InferredShapes::demand_of(uint32_t node) const {
  return of_node({graph_, graph_.nodes[node], shapes_});
}

uint32_t InferredShapes::first_unmet() const {
  for (const uint32_t node : graph_.graphs.front().nodes) {
    if (const std::optional<Demand> demand = demand_of(node); demand && demand->is_unmet()) return node;
  }
  return kNone;
}

}  // namespace ortprof
