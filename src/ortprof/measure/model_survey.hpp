#pragma once

#include <string>
#include <vector>

#include "ortprof/profile/serial.hpp"

namespace ortprof {

/// A node that multiplies by float weights, and so can get a lower precision.
struct Layer {
  std::string name, op;
  /// The cheap nodes after a convolution, which must be in int8 too for its output to stay so.
  std::vector<std::string> followers;
  bool is_in_subgraph = false;
};

/// What a rewrite must know of a model.
struct ModelSurvey {
  std::vector<Layer> layers;
  std::vector<std::string> other_nodes;  ///< of the operators in `kStaticOps`, and part of no layer
  int64_t opset = 0;
  bool has_softmax = false;
  bool lists_all_weights = false;    ///< as inputs, which its IR version demands
  bool shares_gemm_weights = false;  ///< which a quantiser would transpose once for each reader
  bool has_unnamed_nodes = false;
  bool needs_folding = false;  ///< before a quantiser sees its weights as they will be used
  bool is_large = false;       ///< its weights belong in a file of their own
};

/// The operators that static quantisation is applied to.
inline constexpr std::array kStaticOps{
    "Conv", "Gemm", "MatMul", "Add", "Relu", "Clip", "MaxPool", "AveragePool", "GlobalAveragePool", "Concat"};

/// Changes to a model. ortprof makes the first three itself, and ONNX Runtime's tools or onnxslim make the
/// others.
ORTPROF_ENUM(Rewrite, kWeightsOutOfInputs, kInt8Arithmetic, kDropZipMap, kSlim, kFuseTransformer)

/// kByLength keeps the size of the batches, fills them with items of like length, and pads no more than each
/// needs.
ORTPROF_ENUM(Regrouping, kOneByOne, kByLength)

/// Some of a model's samples, in another order.
struct ChosenSamples {
  struct Input {
    std::string name, type;
    Dims shape;
    std::string file, array;  ///< where the user has it, if in one file
  };
  std::string input_plans;
  std::vector<std::string> folders;        ///< with the first few as named .pb files
  std::vector<std::vector<Input>> inputs;  ///< of those
};

ORTPROF_DECLARE_JSON(ModelSurvey);
ORTPROF_DECLARE_JSON(ChosenSamples);

}  // namespace ortprof
