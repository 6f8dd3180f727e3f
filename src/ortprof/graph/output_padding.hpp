#pragma once

#include <vector>

#include "ortprof/graph/graph_index.hpp"
#include "ortprof/graph/tensors/compare.hpp"

namespace ortprof {

/// For each output, the positions that an attention mask among `inputs` marks as padding.
std::vector<Padding> find_padding(const GraphIndex* graph, const std::vector<NamedTensors>& inputs,
                                  const std::vector<NamedTensors>& outputs);

/// The shape of that mask, and whether each of its elements is padding. Empty if there is no mask.
std::pair<Dims, std::vector<bool>> find_token_padding(const std::vector<NamedTensors>& inputs);

/// The padding of a tensor within a model. Where its first axis joins the batch with the tokens or the heads,
/// this splits that axis in `dims`.
Padding find_inner_padding(const std::vector<NamedTensors>& inputs, Dims& dims);

}  // namespace ortprof
