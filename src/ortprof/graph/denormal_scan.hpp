#pragma once

#include <map>
#include <string_view>

#include "ortprof/graph/graph_index.hpp"

namespace ortprof {

/// Samples weights, so that few of their pages are read.
class DenormalScan {
 public:
  /// `folder` holds the model and its external weights.
  explicit DenormalScan(Path folder) : folder_(std::move(folder)) {}

  /// Of the node's float weights.
  double share(const GraphIndex& graph, const GraphIndex::Node& node);

 private:
  std::string_view floats_of(const onnx::TensorProto* tensor);

  Path folder_;
  std::map<Path, MappedFile> files_;
};

}  // namespace ortprof
