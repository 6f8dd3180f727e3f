#include "ortprof/graph/inputs/input_hints.hpp"

#include <algorithm>
#include <cmath>

#include "ortprof/base/text.hpp"
#include "ortprof/graph/tensors/tensor_proto.hpp"

namespace ortprof {
namespace {

using GraphNode = GraphIndex::Node;

/// A tensor that the input flows into, and what of the input is left in it.
struct Flow {
  uint32_t tensor;
  bool same_values = true;
  double scale = 1;  ///< each value is multiplied by this, and then `offset` is added
  double offset = 0;
  bool same_shape = true;  ///< but for the order of the axes
  Dims axes;               ///< the input's axis behind each of its own, if they are permuted
};

/// An operator that looks up one input in another, on an axis of the latter.
struct Lookup {
  std::string_view op;
  uint32_t index_slot;
  uint32_t table_slot;
  std::string_view axis_attribute;
  int64_t axis = 0;
};
constexpr auto kLookups = std::to_array<Lookup>({
    {"Gather", 1, 0, "axis"},
    {"GatherElements", 1, 0, "axis"},
    {"GatherBlockQuantized", 1, 0, "gather_axis"},
    {"ScatterElements", 1, 0, "axis"},
    {"Scatter", 1, 0, "axis"},
    {"EmbedLayerNormalization", 0, 2, ""},
    {"EmbedLayerNormalization", 1, 4, ""},
    {"EmbedLayerNormalization", 8, 3, ""},
    {"QEmbedLayerNormalization", 0, 2, ""},
    {"QEmbedLayerNormalization", 1, 4, ""},
    {"RotaryEmbedding", 1, 2, ""},
    {"RotaryEmbedding", 3, 1, ""},
    {"ArrayFeatureExtractor", 1, 0, "", -1},
    {"NegativeLogLikelihoodLoss", 1, 0, "", 1},
    {"SoftmaxCrossEntropyLoss", 1, 0, "", 1},
});

/// Whether the first output has the shape of the first input.
bool keeps_shape(std::string_view op) {
  return is_one_of(op, {"Relu",
                        "Clip",
                        "Tanh",
                        "Sigmoid",
                        "LeakyRelu",
                        "Elu",
                        "Selu",
                        "Gelu",
                        "Erf",
                        "Exp",
                        "Log",
                        "Sqrt",
                        "Abs",
                        "Neg",
                        "Pow",
                        "Softmax",
                        "Softplus",
                        "HardSigmoid",
                        "HardSwish",
                        "Sin",
                        "Cos",
                        "Dropout",
                        "QuantizeLinear",
                        "DequantizeLinear",
                        "DynamicQuantizeLinear",
                        "BatchNormalization",
                        "InstanceNormalization",
                        "LayerNormalization",
                        "Identity",
                        "Cast"});
}

class HintSearch {
 public:
  HintSearch(const GraphIndex& graph, uint32_t input) : graph_(graph), pending_{{.tensor = input}} {}

  InputHints run() {
    while (!pending_.empty()) {
      const Flow flow = std::move(pending_.back());
      pending_.pop_back();
      if (flow.tensor == kNone || !seen_.insert(flow.tensor).second) continue;
      for (const auto [node, slot] : graph_.tensors[flow.tensor].uses) {
        if (flow.same_values) learn_values(flow, graph_.nodes[node], slot);
        if (flow.same_shape) learn_shape(flow, graph_.nodes[node], slot);
        follow(flow, graph_.nodes[node], slot);
      }
    }
    return std::move(hints_);
  }

 private:
  /// Negative where a size is free. Empty if the rank is unknown.
  Dims known_dims(uint32_t tensor, int steps_left = 8) const {
    if (const onnx::TensorProto* weights = graph_.weights(tensor)) return dims_of(*weights);
    Dims dims;
    if (tensor == kNone) return dims;
    if (const GraphNode* node = graph_.producer(tensor); node != nullptr && node->op() == "ConstantOfShape") {
      for (const double size : constant_values(graph_.constant(node->input(0))))
        dims.push_back(std::llround(size));
      return dims;
    }
    if (const GraphNode* node = graph_.producer(tensor);
        node != nullptr && steps_left > 0 && (keeps_shape(node->op()) || node->op() == "Transpose")) {
      const Dims before = known_dims(node->input(0), steps_left - 1);
      const onnx::AttributeProto* order = node->attribute("perm");
      dims = node->op() == "Transpose" ? Dims(before.rbegin(), before.rend()) : before;
      for (int axis = 0; order != nullptr && axis < std::min<int>(order->ints_size(), std::ssize(dims));
           ++axis) {
        dims[axis] = before[static_cast<size_t>(order->ints(axis)) % before.size()];
      }
      if (!dims.empty()) return dims;
    }
    if (const onnx::TypeProto* type = graph_.tensors[tensor].declared_type) {
      for (const auto& dim : type->tensor_type().shape().dim())
        dims.push_back(dim.has_dim_value() ? dim.dim_value() : -1);
    }
    return dims;
  }

  void bound(const Flow& flow, int64_t rows) {
    hints_.is_index = true;
    const double end = std::ceil((static_cast<double>(rows) - flow.offset) / flow.scale);
    if (rows <= 0 || end < 1) return;
    hints_.table_rows =
        std::min(hints_.table_rows.value_or(INT64_MAX), static_cast<int64_t>(std::min(end, 1e18)));
    hints_.first_row = std::max(hints_.first_row, static_cast<int64_t>(std::ceil(-flow.offset / flow.scale)));
  }

  void learn_values(const Flow& flow, const GraphNode& node, uint32_t slot) {
    const std::string& op = node.op();
    for (const Lookup& lookup : kLookups) {
      if (lookup.op != op || lookup.index_slot != slot) continue;
      const Dims table = known_dims(node.input(lookup.table_slot));
      int64_t axis = node.integer(lookup.axis_attribute, lookup.axis);
      if (axis < 0) axis += std::ssize(table);
      bound(flow, axis >= 0 && axis < std::ssize(table) ? table[static_cast<size_t>(axis)] : 0);
    }
    if (slot == 1 && is_one_of(op, {"GatherND", "ScatterND"})) {
      const Dims table = known_dims(node.input(0));
      bound(flow, table.empty() ? 0 : std::ranges::min(table));
    }
    const std::vector<double> other = constant_values(graph_.constant(node.input(slot == 0 ? 1 : 0)));
    if (op == "OneHot" && slot == 0) bound(flow, other.empty() ? 0 : std::llround(other[0]));
    if (op == "Equal" && other.size() == 1) hints_.compared_with.push_back(other[0]);
    // A cache may hold keys and values in one tensor, which the model takes apart first.
    if (op == "Concat" && slot == 0 && !flow.same_shape && !hints_.cache_axis &&
        graph_.producer(node.input(1)) != nullptr &&
        (node.integer("axis", 0) == 2 || node.integer("axis", 0) == -2) &&
        leaves_graph(node.first_output())) {
      hints_.cache_axis = -2;
    }
    hints_.is_lengths |=
        (slot == 4 && is_one_of(op, {"LSTM", "GRU", "RNN"})) || (slot == 1 && op == "ReverseSequence");
    hints_.is_count |= node.graph != 0 && slot == 1 && op == "Less";  // a while loop's limit
    hints_.is_count |= slot == 0 ? is_one_of(op, {"Loop", "ConstantOfShape"})
                                 : slot == 1 && is_one_of(op, {"Range", "TopK"});
  }

  void demand(const Flow& flow, int64_t axis, int64_t size) {
    if (const int64_t at = axis < 0 ? axis + std::ssize(flow.axes) : axis;
        at >= 0 && at < std::ssize(flow.axes)) {
      axis = flow.axes[static_cast<size_t>(at)];
    }
    if (size > 0) hints_.axis_sizes.emplace(axis, size);
  }

  void learn_reshape(const GraphNode& node) {
    const std::vector<double> target = constant_values(graph_.constant(node.input(1)));
    if (target.empty() || std::ranges::count(target, 0) > 0) return;
    double product = 1;
    for (const double size : target) product *= size;
    if (std::abs(product) > 1e15) return;
    if (product > 0) hints_.exact_elements = std::llround(product);
    if (product < 0) hints_.element_multiple = std::llround(-product);
  }

  void learn_shape(const Flow& flow, const GraphNode& node, uint32_t slot) {
    const std::string& op = node.op();
    const auto is = [&](std::initializer_list<std::string_view> ops) { return is_one_of(op, ops); };
    const onnx::TensorProto* other = graph_.weights(node.input(op == "QLinearConv" ? 3 : slot == 0 ? 1 : 0));
    const Dims weights = slot == 0 && is({"Conv", "Gemm", "MatMul"}) ? known_dims(node.input(1))
                         : other != nullptr                          ? dims_of(*other)
                                                                     : Dims();
    if (slot == 0 && weights.size() > 2 &&
        is({"Conv", "FusedConv", "ConvInteger", "QLinearConv", "ConvTranspose"})) {
      hints_.is_convolved = true;
      hints_.rank = weights.size();
      demand(flow, 1, op == "ConvTranspose" ? weights[0] : weights[1] * node.integer("group", 1));
    } else if (slot == 0 && weights.size() == 2 && is({"MatMul", "MatMulInteger", "Gemm"})) {
      demand(flow, node.integer("transA", 0) != 0 ? 0 : -1, weights[node.integer("transB", 0) != 0 ? 1 : 0]);
    } else if (slot == 0 && weights.size() == 3 && is({"LSTM", "GRU", "RNN"})) {
      hints_.rank = 3;
      const size_t steps = node.integer("layout", 0) == 0 ? 0 : 1;
      hints_.step_axis = steps < flow.axes.size() ? flow.axes[steps] : static_cast<int64_t>(steps);
      demand(flow, 2, weights[2]);
    } else if (is({"Add", "Sub", "Mul", "Div", "LayerNormalization"})) {
      for (int64_t axis = -std::ssize(weights); const int64_t size : weights)
        demand(flow, axis++, size > 1 ? size : 0);
    } else if (slot == 0 && op == "Reshape") {
      learn_reshape(node);
    } else if (slot == 0 && op == "Concat" && graph_.producer(node.input(1)) != nullptr && flow.same_values &&
               flow.axes.empty()) {
      // A cache comes back as an output, with the new part appended.
      if (leaves_graph(node.first_output())) hints_.cache_axis = node.integer("axis", 0);
    }
    const bool is_past = op == "GroupQueryAttention"  ? slot == 3 || slot == 4
                         : op == "MultiHeadAttention" ? slot == 6 || slot == 7
                                                      : op == "Attention" && (slot == 4 || slot == 5);
    if (is_past) hints_.cache_axis = -2;
    hints_.is_recurrent_state |= slot >= 5 && is({"LSTM", "GRU", "RNN"});
    hints_.is_rescaled_image |= slot == 0 && is({"Resize", "MaxPool", "AveragePool"});
  }

  bool leaves_graph(uint32_t tensor, int steps_left = 3) const {
    if (tensor == kNone) return false;
    const GraphIndex::Tensor& found = graph_.tensors[tensor];
    if (found.is_output) return true;
    return steps_left > 0 && std::ranges::any_of(found.uses, [&](const GraphIndex::Use& use) {
             const GraphNode& node = graph_.nodes[use.node];
             return is_one_of(node.op(), {"Identity", "Cast", "Unsqueeze", "Concat"}) &&
                    leaves_graph(node.first_output(), steps_left - 1);
           });
  }

  void follow(Flow flow, const GraphNode& node, uint32_t slot) {
    const auto is = [&](std::initializer_list<std::string_view> ops) { return is_one_of(node.op(), ops); };
    if (is({"Loop", "Scan"}) && !node.subgraphs.empty()) {
      const uint32_t body = node.subgraphs.front();
      const auto& inputs = graph_.graphs[body].proto->input();
      if (std::cmp_less(slot, inputs.size()) && (slot >= 2 || node.op() == "Scan")) {
        pending_.push_back({graph_.find_tensor(body, inputs[static_cast<int>(slot)].name()),
                            flow.same_values,
                            flow.scale,
                            flow.offset,
                            false,
                            {}});
      }
      return;
    }
    const std::vector<double> other = constant_values(graph_.constant(node.input(slot == 0 ? 1 : 0)));
    const bool by_whole_number =
        other.size() == 1 && std::abs(other[0]) < 1e9 && other[0] == std::floor(other[0]);
    if (by_whole_number && (is({"Add"}) || (is({"Sub"}) && slot == 0))) {
      flow.offset += is({"Add"}) ? other[0] : -other[0];
    } else if (by_whole_number && is({"Mul"}) && other[0] >= 1 && flow.scale < 1e6) {
      flow.scale *= other[0];
      flow.offset *= other[0];
    } else if (node.op() == "Transpose") {
      const onnx::AttributeProto* order = node.attribute("perm");
      flow.same_shape &= order != nullptr && flow.axes.empty();
      if (flow.same_shape) flow.axes.assign(order->ints().begin(), order->ints().end());
    } else if ((slot == 0 && is({"Reshape", "Squeeze", "Unsqueeze", "Flatten", "Slice", "Expand", "Tile",
                                 "Gather", "Split", "Pad"})) ||
               is({"Concat"}) || (slot > 0 && is({"Where"}))) {
      flow.same_shape = false;
    } else if (is({"Add", "Sub", "Mul", "Div"}) ? graph_.weights(node.input(slot == 0 ? 1 : 0)) != nullptr
                                                : slot == 0 && keeps_shape(node.op())) {
      flow.same_values &= is({"Identity", "Cast"});
    } else {
      return;
    }
    if (!flow.same_values && !flow.same_shape) return;
    for (const uint32_t output : node.outputs) {
      flow.tensor = output;
      pending_.push_back(flow);
      if (node.op() != "Split") break;
    }
  }

  const GraphIndex& graph_;
  std::vector<Flow> pending_;
  HashSet<uint32_t> seen_;
  InputHints hints_;
};

}  // namespace

InputHints find_input_hints(const GraphIndex& graph, const std::string& input) {
  return HintSearch(graph, graph.find_tensor(0, input)).run();
}

}  // namespace ortprof
