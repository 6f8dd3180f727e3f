#pragma once

#include <onnx/onnx_pb.h>

#include <functional>
#include <string>
#include <vector>

#include "ortprof/base/files.hpp"

namespace ortprof {

/// Whether a file is in ORT's own format, which holds no ONNX graph. Fails, naming the cause, for a
/// file that is clearly no model.
bool check_model_file(const Path& path);

/// A model without its weights, which are never read from the disk. Each large tensor becomes
/// external data that points into the file itself.
onnx::ModelProto read_model_outline(const Path& path);

/// With the weights that the file itself holds.
onnx::ModelProto read_whole_model(const Path& path);

/// Subgraphs come before the graph that holds them.
void for_each_graph(onnx::GraphProto& graph, const std::function<void(onnx::GraphProto&)>& visit);

void write_model(const onnx::ModelProto& model, const Path& path);

}  // namespace ortprof
