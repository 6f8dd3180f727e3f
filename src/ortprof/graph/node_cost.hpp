#pragma once

#include <optional>

#include "ortprof/graph/graph_index.hpp"
#include "ortprof/profile/profile.hpp"

namespace ortprof {

/// What a call's shapes overstate.
struct RealSizes {
  const onnx::TensorProto* conv_weights = nullptr;  ///< in the user's model, with no padding
  std::optional<int64_t> channels;                  ///< of a blocked output
  std::vector<double> cache_lengths;  ///< the values of the input that `cache_length_input` names
};

/// The tensor that tells an attention node how much of its cache is in use, or kNone.
uint32_t cache_length_input(const GraphIndex::Node& node);

/// The FLOPs and bytes of one call of `node`, each empty where no rule covers it. `shapes` are as ORT
/// traces them. docs/measurement.md lists the conventions.
Work count_work(const GraphIndex& graph, const GraphIndex::Node& node, const Shapes& shapes,
                const RealSizes& real);

}  // namespace ortprof
