#pragma once

#include <map>
#include <set>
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
  /// In a loop, the outputs that later steps take, which stay on their device. The session then holds all
  /// outputs until they are taken.
  const std::set<std::string>* carried_outputs = nullptr;
};

Inputs make_inputs(const OrtLibrary& ort, const std::vector<InputSpec>& inputs);

/// Of the input's type and shape, on memory that the caller owns.
Ort::Value view_of(const InputSpec& input, std::span<char> buffer);

/// On the memory of `tensor`, which must outlive its use.
Ort::Value view_of(const Ort::Value& tensor);
/// Its type and shape, with no data.
InputSpec describe_tensor(const Ort::Value& tensor);
/// The last row of a tensor on the host, along its last axis.
HostTensor last_row(const Ort::Value& tensor);
ONNXTensorElementDataType to_ort(int type);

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
