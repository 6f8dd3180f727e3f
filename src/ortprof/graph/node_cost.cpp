#include "ortprof/graph/node_cost.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "ortprof/base/text.hpp"
#include "ortprof/graph/tensors/element_type.hpp"
#include "ortprof/graph/tensors/tensor_proto.hpp"

namespace ortprof {
namespace {

double bytes_of(const TensorShape& tensor) {
  return bytes_in({tensor.type, {}}) > 0 ? bytes_in(tensor) : NAN;
}

/// A call's tensors by input number. What is unknown is NaN, and so is all that is computed from it.
class Operands {
 public:
  Operands(const GraphIndex& graph, const GraphIndex::Node& of, const Shapes& shapes, const RealSizes& sizes)
      : node(of), real(sizes), outputs_(shapes.outputs) {
    // The trace leaves out omitted inputs and prepacked weights.
    auto variables = std::ranges::count_if(
        node.inputs, [&](uint32_t tensor) { return tensor != kNone && graph.constant(tensor) == nullptr; });
    auto traced = shapes.inputs.begin();
    for (const uint32_t tensor : node.inputs) {
      std::optional<TensorShape>& input = inputs_.emplace_back();
      if (const onnx::TensorProto* constant = graph.constant(tensor)) {
        const ElementType* type = find_element_type(constant->data_type());
        input = {type != nullptr ? std::string(type->name) : "", dims_of(*constant)};
        if (shapes.inputs.end() - traced > variables && traced->dims == input->dims) ++traced;
      } else if (tensor != kNone && traced != shapes.inputs.end()) {
        input = *traced++;
        --variables;
      }
    }
  }

  const TensorShape* input(size_t slot) const {
    return slot < inputs_.size() && inputs_[slot] ? &*inputs_[slot] : nullptr;
  }
  const TensorShape* output(size_t slot = 0) const {
    return slot < outputs_.size() ? &outputs_[slot] : nullptr;
  }
  static double size(const TensorShape* tensor) {
    return tensor != nullptr ? element_count(tensor->dims) : NAN;
  }
  static double dim(const TensorShape* tensor, int64_t axis) {
    const int64_t rank = tensor != nullptr ? std::ssize(tensor->dims) : 0;
    if (axis < 0) axis += rank;
    return axis >= 0 && axis < rank ? static_cast<double>(tensor->dims[static_cast<size_t>(axis)]) : NAN;
  }
  double in(size_t slot) const { return size(input(slot)); }
  double in(size_t slot, int64_t axis) const { return dim(input(slot), axis); }
  /// Without the channels that only pad it.
  double out() const {
    const double channels = dim(output(), 1);
    const auto own = static_cast<double>(real.channels.value_or(0));
    constexpr double kLargestBlock = 16;
    const bool is_padded =
        own > 0 && channels > own && channels < own + kLargestBlock && std::fmod(channels, 8) == 0;
    return is_padded ? size(output()) / channels * own : size(output());
  }
  size_t rank(size_t slot) const { return input(slot) != nullptr ? input(slot)->dims.size() : 0; }
  bool is(std::initializer_list<std::string_view> ops) const { return is_one_of(node.op(), ops); }

  double bytes_at(size_t slot) const { return input(slot) != nullptr ? bytes_of(*input(slot)) : 0; }
  double input_bytes(size_t from = 0) const {
    double sum = 0;
    for (size_t slot = from; slot < inputs_.size(); ++slot) sum += bytes_at(slot);
    return sum;
  }
  double output_bytes() const {
    double sum = outputs_.empty() ? NAN : 0;
    for (const TensorShape& tensor : outputs_) sum += bytes_of(tensor);
    return sum;
  }

  const GraphIndex::Node& node;
  const RealSizes& real;

 private:
  std::vector<std::optional<TensorShape>> inputs_;
  const std::vector<TensorShape>& outputs_;
};

double einsum_products(const Operands& call) {
  const onnx::AttributeProto* equation = call.node.attribute("equation");
  if (equation == nullptr || call.node.inputs.size() != 2) return NAN;
  std::map<char, double> sizes;
  const std::string text = replace_all(equation->s().substr(0, equation->s().find("->")), " ", "");
  for (size_t slot = 0; const std::string& term : split(text, ',')) {
    const size_t dots = term.find("...");
    double named = 1;
    for (size_t at = 0; at < term.size(); ++at) {
      if (term[at] == '.') continue;
      const double size = call.in(slot, static_cast<int64_t>(at) - (at > dots ? std::ssize(term) : 0));
      sizes[term[at]] = std::max(size, sizes[term[at]]);
      named *= size;
    }
    sizes['.'] = std::max(call.in(slot++) / named, sizes['.']);
  }
  double products = 1;
  for (const auto& [label, size] : sizes) products *= size;
  return products;
}

/// The mean over the batch and the samples. NaN if it is unknown.
double keys_in_shared_cache(const Operands& call) {
  const std::vector<double>& lengths = call.real.cache_lengths;
  const double length = std::reduce(lengths.begin(), lengths.end()) / static_cast<double>(lengths.size());
  if (!call.is({"GroupQueryAttention"}))
    return call.node.proto->domain() == "com.microsoft" ? length + call.in(0, 1) : length;
  // Its input counts from 0. A cache that grew by the new tokens has no empty slot.
  const double slots = Operands::dim(call.output(1), 2);
  return slots != call.in(3, 2) ? slots : length + 1;
}

/// Scores, then the weighted sum: each takes the output's size times the number of keys.
double attention_products(const Operands& call) {
  const auto or_zero = [](double value) { return std::isnan(value) ? 0 : value; };
  const auto keys_or_cached = [&](double keys) {
    return cache_length_input(call.node) == kNone ? keys : keys_in_shared_cache(call);
  };
  if (call.is({"GroupQueryAttention"})) return 2 * call.out() * keys_in_shared_cache(call);
  if (call.is({"MultiHeadAttention"}) || call.node.proto->domain() != "com.microsoft") {
    const double keys = call.rank(1) == 0 ? call.in(0, 1) : call.in(1, call.rank(1) == 4 ? 2 : 1);
    return 2 * call.out() * keys_or_cached(keys + or_zero(call.in(call.is({"Attention"}) ? 4 : 6, 2)));
  }
  const double projection = call.in(0) * call.in(1, 1);
  return projection +
         2 * call.out() *
             keys_or_cached(call.in(0, 1) + or_zero(call.in(call.is({"QAttention"}) ? 8 : 4, 3)));
}

double multiply_adds(const Operands& call) {
  if (const onnx::TensorProto* weights = call.real.conv_weights)
    return call.out() * element_count(dims_of(*weights)) / static_cast<double>(weights->dims(0));
  if (call.is({"Conv", "FusedConv", "NhwcConv", "NhwcFusedConv", "ConvInteger"}))
    return call.out() * call.in(1) / call.in(1, 0);
  if (call.is({"QLinearConv"})) return call.out() * call.in(3) / call.in(3, 0);
  if (call.is({"ConvTranspose"})) return call.in(0) * call.in(1) / call.in(1, 0);
  if (call.is({"MatMul", "FusedMatMul", "TransposeMatMul", "Gemm", "FusedGemm", "QGemm", "MatMulInteger",
               "QLinearMatMul", "MatMulIntegerToFloat", "DynamicQuantizeMatMul", "MatMulNBits", "MatMulBnb4",
               "GemmFastGelu"})) {
    if (call.node.integer("transA", 0) == 0 || call.rank(0) < 2) return call.out() * call.in(0, -1);
    return call.out() * call.in(0, call.node.integer("transBatchA", 0) != 0 ? 0 : -2);
  }
  if (call.is({"LSTM", "GRU", "RNN", "DynamicQuantizeLSTM"}))
    return call.in(0, 0) * call.in(0, 1) * (call.in(1) + call.in(2));
  if (call.is({"Attention", "QAttention", "MultiHeadAttention", "GroupQueryAttention"}))
    return attention_products(call);
  return call.is({"Einsum"}) ? einsum_products(call) : NAN;
}

/// A function such as exp counts as one.
double flops_per_element(const Operands& call) {
  if (call.is({"Add",
               "Sub",
               "Mul",
               "Div",
               "Pow",
               "Neg",
               "Abs",
               "Sqrt",
               "Exp",
               "Log",
               "Erf",
               "Sin",
               "Cos",
               "Tanh",
               "Relu",
               "Clip",
               "Floor",
               "Ceil",
               "Round",
               "Sigmoid",
               "Reciprocal",
               "LeakyRelu",
               "PRelu",
               "Elu",
               "Selu",
               "Softplus",
               "HardSigmoid",
               "CumSum",
               "QLinearAdd",
               "QLinearMul",
               "QLinearSigmoid",
               "QLinearLeakyRelu"})) {
    return 1;
  }
  if (call.is({"Sum", "Max", "Min", "Mean"})) return static_cast<double>(call.node.inputs.size()) - 1;
  if (call.is({"BatchNormalization", "HardSwish", "QuantizeLinear", "DequantizeLinear"})) return 2;
  if (call.is({"QuickGelu", "RotaryEmbedding"})) return 3;
  if (call.is({"DynamicQuantizeLinear", "SimplifiedLayerNormalization", "RMSNormalization"})) return 4;
  if (call.is({"Softmax", "LogSoftmax", "QLinearSoftmax", "Gelu", "FastGelu",
               "SkipSimplifiedLayerNormalization"}))
    return 5;
  if (call.is({"BiasGelu"})) return 6;
  if (call.is({"LayerNormalization", "InstanceNormalization", "GroupNormalization", "GroupNorm"})) return 7;
  if (call.is({"SkipLayerNormalization"})) return 8;
  if (call.is({"EmbedLayerNormalization"})) return 9;
  if (call.is({"LRN"})) return static_cast<double>(call.node.integer("size", 1)) + 5;
  const onnx::AttributeProto* window = call.node.attribute("kernel_shape");
  if (window == nullptr ||
      !call.is({"MaxPool", "AveragePool", "NhwcMaxPool", "QLinearAveragePool", "LpPool"}))
    return NAN;
  return element_count(Dims(window->ints().begin(), window->ints().end()));
}

double count_flops(const Operands& call) {
  if (const double products = multiply_adds(call); !std::isnan(products)) return 2 * products;
  const bool reduces = call.node.op().starts_with("Reduce") || contains(call.node.op(), "Global") ||
                       call.is({"ArgMax", "ArgMin"});
  return reduces ? call.in(0) : flops_per_element(call) * call.out();
}

/// It reads only the filled part of a shared cache, and only its own tokens' rows of the rotary tables.
double grouped_attention_bytes(const Operands& call) {
  const double slots = Operands::dim(call.output(1), 2);
  const double filled = slots == call.in(3, 2) ? keys_in_shared_cache(call) / slots : 1;
  const double copied = slots == call.in(3, 2) ? 0 : call.bytes_at(3) + call.bytes_at(4);
  const double own = call.output() != nullptr ? bytes_of(*call.output()) : NAN;
  return call.bytes_at(0) + call.bytes_at(1) + call.bytes_at(2) + own + copied +
         filled * (call.output_bytes() - own) +
         (call.input(7) != nullptr ? 2 * call.bytes_at(7) / call.in(7, 0) * call.in(0, 0) * call.in(0, 1)
                                   : 0);
}

/// Each tensor is read or written once.
double count_bytes(const Operands& call, bool has_flops) {
  // These read only the part of their first inputs that they give out.
  if (call.is({"Gather", "GatherElements", "GatherND", "Slice"}))
    return 2 * call.output_bytes() + call.input_bytes(1);
  if (call.is({"EmbedLayerNormalization"})) return 4 * call.output_bytes();
  if (call.is({"GroupQueryAttention"})) return grouped_attention_bytes(call);
  if (call.is({"RotaryEmbedding"}))
    return 2 * call.output_bytes() + std::min(call.input_bytes(1), call.output_bytes());
  const bool moves = call.is({"Transpose",
                              "Concat",
                              "Split",
                              "Pad",
                              "Cast",
                              "Expand",
                              "Tile",
                              "Where",
                              "Resize",
                              "Upsample",
                              "DepthToSpace",
                              "SpaceToDepth",
                              "ReorderInput",
                              "ReorderOutput",
                              "MemcpyToHost",
                              "MemcpyFromHost",
                              "QLinearConcat",
                              "ScatterND",
                              "ScatterElements",
                              "Trilu",
                              "Equal",
                              "Less",
                              "Greater",
                              "And",
                              "Or",
                              "Not",
                              "IsNaN"});
  return has_flops || moves ? call.input_bytes() + call.output_bytes() : NAN;
}

}  // namespace

uint32_t cache_length_input(const GraphIndex::Node& node) {
  if (node.op() == "GroupQueryAttention") return node.input(5);  // seqlens_k
  if (node.op() == "MultiHeadAttention") return node.input(8);   // past_sequence_length
  // The same, or nonpad_kv_seqlen in ONNX's own operator.
  return node.op() == "Attention" ? node.input(6) : kNone;
}

Work count_work(const GraphIndex& graph, const GraphIndex::Node& node, const Shapes& shapes,
                const RealSizes& real) {
  const auto known = [](double count) {
    return std::isfinite(count) && count >= 0 ? std::optional(count) : std::nullopt;
  };
  const Operands call(graph, node, shapes, real);
  const std::optional<double> flops = known(count_flops(call));
  return {.flops = flops, .bytes = known(count_bytes(call, flops.has_value()))};
}

}  // namespace ortprof
