#pragma once

#include <onnx/onnx_pb.h>

#include "ortprof/graph/execution.hpp"

namespace ortprof {

inline constexpr const char* kProbeDomain = "ortprof";
inline constexpr const char* kProbeOp = "Probe";
/// Starts the name of each node that is added.
inline constexpr std::string_view kProbePrefix = "ortprof_probe_";

/// A probe's "id" is the number of the node that it follows, or else one of these.
inline constexpr int64_t kStartProbe = -1;
inline constexpr int64_t kCalibrationProbe = -2;
/// Maps a subgraph's number to the id of the probe at its entry, and back.
constexpr int64_t entry_probe(int64_t graph) { return -3 - graph; }

/// Adds a probe after each node of `model`, such that ORT keeps `execution`'s order. `graph` indexes
/// another copy of the model.
void add_probes(onnx::ModelProto& model, const GraphIndex& graph, const Execution& execution);

}  // namespace ortprof
