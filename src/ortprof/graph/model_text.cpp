#include "ortprof/graph/model_text.hpp"

#include <onnx/defs/parser.h>

#include "ortprof/base/fail.hpp"

namespace ortprof {

std::string model_from_text(const std::string& graph) {
  const std::string text = R"(<ir_version: 8, opset_import: ["" : 17]>)" + graph;
  onnx::ModelProto model;
  if (const auto status = onnx::OnnxParser::Parse(model, text.c_str()); !status.IsOK())
    fail("{}", status.ErrorMessage());
  return model.SerializeAsString();
}

}  // namespace ortprof
