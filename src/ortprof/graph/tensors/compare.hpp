#pragma once

#include <memory>
#include <string>
#include <vector>

#include "ortprof/graph/tensors/host_tensor.hpp"
#include "ortprof/profile/conclusions.hpp"

namespace ortprof {

/// The positions along one axis of an output that are only padding, for each item of its batch.
struct Padding {
  size_t axis = 0;
  std::vector<bool> is_padding;  ///< by item, then by position; empty if there is none
};

/// A model's input or output: one tensor, or those of a sequence or map.
struct NamedTensors {
  std::string name;
  std::vector<HostTensor> tensors;
};

/// Sums up how the outputs of two models differ, sample by sample. docs/measurement.md says what is left out.
class OutputComparison {
 public:
  OutputComparison();
  ~OutputComparison();
  /// Pairs outputs by name or, where the names differ, by position. `padding`, unless it is empty, has an
  /// entry for each of `b`. A mismatch names `sample`, unless that is empty.
  void add(const std::vector<NamedTensors>& a, const std::vector<NamedTensors>& b,
           const std::vector<Padding>& padding = {}, const std::string& sample = "");
  std::vector<OutputDifference> finish();

 private:
  struct Output;
  std::vector<Output> outputs_;
};

}  // namespace ortprof
