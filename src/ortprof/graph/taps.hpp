#pragma once

#include "ortprof/graph/execution.hpp"
#include "ortprof/graph/graph_index.hpp"

namespace ortprof {

inline constexpr const char* kTapDomain = "ortprof.taps";
inline constexpr const char* kTapOp = "Tap";

/// A place in an optimised graph where a tensor of the user's model can be read and replaced.
struct Tap {
  std::string name;  ///< of that tensor
  uint32_t tensor = kNone;
  uint32_t node = kNone;  ///< in the profile
  /// ORT made up its name, so it may have changed the shape, or moved the channels last.
  bool may_be_rearranged = false;
  int64_t blocked_channels = 0;           ///< if it is in ORT's blocked layout: with the padding,
  int64_t channels = 0;                   ///< and without
  std::vector<std::string> quantisation;  ///< its scale and any zero point, if it is quantised
};

/// One for each tensor of `source` that `traced` shows to be numbers. Clears the names of all others in
/// `traced`.
std::vector<Tap> plan_taps(const GraphIndex& source, const GraphIndex& optimised, const Execution& execution,
                           Profile& traced);

/// Sends each of those through a node kTapOp, dequantised and unblocked. Its "id" is its place in `taps`.
/// `graph` indexes another copy of the model.
void add_taps(onnx::ModelProto& model, const GraphIndex& graph, const std::vector<Tap>& taps);

}  // namespace ortprof
