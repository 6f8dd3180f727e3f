#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "ortprof/graph/inputs/input_spec.hpp"
#include "ortprof/graph/tensors/compare.hpp"
#include "ortprof/worker/ort.hpp"

namespace ortprof {

/// A model's inputs, ready to run.
struct Inputs {
  std::vector<std::string> names;
  std::vector<Ort::Value> values;
  std::map<std::string, size_t> shared_outputs;  ///< those that are written over an input, with its place
};

Inputs make_inputs(const OrtLibrary& ort, const std::vector<InputSpec>& inputs);

/// Of the input's type and shape, on memory that the caller owns.
Ort::Value view_of(const InputSpec& input, std::span<char> buffer);

/// As ONNX's text spells it.
std::string_view type_name(ONNXTensorElementDataType type);

/// The tensors in a value, whatever holds them.
std::vector<HostTensor> read_tensors(const Ort::Value& value);

/// The inputs that have two dimensions, as masks and tokens do.
std::vector<NamedTensors> read_matrices(const Inputs& feeds);

/// `graph`, if there is one, tells a scalar from a tensor of free rank, and gives denotations. Of the weights
/// that may be overridden, those in `fed` count too.
std::vector<InputDeclaration> declared_inputs(const Ort::Session& session, const class GraphIndex* graph,
                                              const std::vector<std::string>& fed = {});

}  // namespace ortprof
