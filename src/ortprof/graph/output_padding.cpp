#include "ortprof/graph/output_padding.hpp"

#include <algorithm>
#include <utility>

#include "ortprof/base/text.hpp"
#include "ortprof/graph/inputs/model_input.hpp"
#include "ortprof/graph/tensors/element_type.hpp"

namespace ortprof {
namespace {

const HostTensor* matrix_of(const NamedTensors& value) {
  const bool is_matrix = value.tensors.size() == 1 && value.tensors.front().dims.size() == 2 &&
                         element_type(value.tensors.front().type).family != ElementType::kString;
  return is_matrix ? &value.tensors.front() : nullptr;
}

/// The mask of the sequence that the outputs follow. With an encoder and a decoder, that is the decoder's.
const NamedTensors* find_mask(const std::vector<NamedTensors>& inputs) {
  const auto of_decoder = [](const NamedTensors& input) { return has_word(input.name, {"decoder"}); };
  const bool has_two_sequences = std::ranges::any_of(inputs, of_decoder);
  const auto mask = std::ranges::find_if(inputs, [&](const NamedTensors& input) {
    // What a 1 means in any other mask is not certain.
    const bool is_of_attention =
        has_word(input.name, {"attention", "attn", "key"}) || is_one_of(input.name, {"mask", "input_mask"});
    return matrix_of(input) != nullptr && has_word(input.name, {"mask"}) && is_of_attention &&
           !has_word(input.name, {"encoder", "cross", "global"}) && (!has_two_sequences || of_decoder(input));
  });
  return mask == inputs.end() ? nullptr : &*mask;
}

bool is_declared_fixed(const GraphIndex* graph, const std::string& name, size_t axis) {
  const uint32_t tensor = graph != nullptr ? graph->find_tensor(0, name) : kNone;
  if (tensor == kNone || graph->tensors[tensor].declared_type == nullptr) return false;
  const auto& dims = graph->tensors[tensor].declared_type->tensor_type().shape().dim();
  return std::cmp_less(axis, dims.size()) && dims[static_cast<int>(axis)].has_dim_value();
}

}  // namespace

std::vector<Padding> find_padding(const GraphIndex* graph, const std::vector<NamedTensors>& inputs,
                                  const std::vector<NamedTensors>& outputs) {
  std::vector<Padding> paddings(outputs.size());
  const NamedTensors* named_mask = find_mask(inputs);
  if (named_mask == nullptr) return paddings;
  const HostTensor& mask = named_mask->tensors.front();
  const int64_t total = mask.dims[1];
  // PyTorch's key_padding_mask is true for padding, and an additive mask is negative there.
  std::vector<double> values(mask.size());
  for (size_t at = 0; at < values.size(); ++at)
    values[at] = element_type(mask.type).read(mask.bytes.data(), at);
  const bool zero_is_real = contains(named_mask->name, "key_padding") ||
                            std::ranges::any_of(values, [](double value) { return value < 0; });
  const auto zeros = std::ranges::count(values, 0.0);
  if (zeros == 0 || zeros == std::ssize(values)) return paddings;

  // With a cache, the mask also spans past tokens, and the outputs follow its end.
  const auto ids = std::ranges::find(inputs, "input_ids", &NamedTensors::name);
  const int64_t fresh =
      ids != inputs.end() && matrix_of(*ids) != nullptr ? std::min(matrix_of(*ids)->dims[1], total) : total;
  for (size_t at = 0; at < outputs.size(); ++at) {
    if (outputs[at].tensors.size() != 1) continue;
    const Dims& dims = outputs[at].tensors.front().dims;
    if (dims.size() < 2 || dims[0] != mask.dims[0]) continue;
    // A cache or attention weights have the tokens third, and transposed keys last.
    const size_t axis = dims.size() != 4                       ? 1
                        : dims[2] == total                     ? 2
                        : dims[3] == total && dims[1] != fresh ? 3
                                                               : 1;
    // A pooled output's width may equal the length by chance.
    const bool is_a_width =
        is_declared_fixed(graph, outputs[at].name, axis) && !is_declared_fixed(graph, named_mask->name, 1);
    if (is_a_width || (dims[axis] != total && dims[axis] != fresh)) continue;
    paddings[at].axis = axis;
    for (int64_t item = 0; item < dims[0]; ++item) {
      for (int64_t position = total - dims[axis]; position < total; ++position)
        paddings[at].is_padding.push_back((values[static_cast<size_t>(item * total + position)] == 0) !=
                                          zero_is_real);
    }
  }
  return paddings;
}

std::pair<Dims, std::vector<bool>> find_token_padding(const std::vector<NamedTensors>& inputs) {
  const NamedTensors* mask = find_mask(inputs);
  if (mask == nullptr) return {};
  std::vector<bool> is_padding = find_padding(nullptr, inputs, {*mask}).front().is_padding;
  is_padding.resize(mask->tensors.front().size());
  return {mask->tensors.front().dims, is_padding};
}

Padding find_inner_padding(const std::vector<NamedTensors>& inputs, Dims& dims) {
  const NamedTensors* mask = find_mask(inputs);
  if (mask == nullptr || mask->tensors.front().size() == 0) return {};
  const Dims& batch = mask->tensors.front().dims;
  const bool joins_tokens = dims.size() == 2 && dims[0] == batch[0] * batch[1];
  if (joins_tokens || (dims.size() == 3 && dims[0] > batch[0] && dims[0] % batch[0] == 0)) {
    dims[0] /= batch[0];
    dims.insert(dims.begin(), batch[0]);
  }
  return find_padding(nullptr, inputs, {{"", {{.dims = dims}}}}).front();
}

}  // namespace ortprof
