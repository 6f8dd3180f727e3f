#pragma once

#include <cstdint>
#include <functional>

#include "ortprof/graph/graph_index.hpp"

namespace ortprof {

/// ORT's blocked layout pads the channels of a Conv's output to a multiple of 8 or 16, and the nodes after it
/// keep that padding. This gives the model's own count for each such tensor.
///
/// `weights_of(node)` gives a Conv's weights in the user's model, or null.
HashMap<uint32_t, int64_t> unpadded_channels(
    const GraphIndex& graph, const std::function<const onnx::TensorProto*(uint32_t)>& weights_of);

}  // namespace ortprof
