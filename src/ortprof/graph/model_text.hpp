#pragma once

#include <string>

namespace ortprof {

/// The bytes of a model with this graph, which is in ONNX's text syntax at opset 17.
std::string model_from_text(const std::string& graph);

}  // namespace ortprof
