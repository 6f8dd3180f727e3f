#pragma once

#include <string>
#include <vector>

#include "ortprof/graph/tensors/host_tensor.hpp"
#include "ortprof/profile/measurement.hpp"

namespace ortprof {

/// A model's input or output: one tensor, or those of a sequence or map.
struct NamedTensors {
  std::string name;
  std::vector<HostTensor> tensors;
};

/// Pairs outputs by name or, where the names differ, by position.
std::vector<OutputDifference> compare_outputs(const std::vector<NamedTensors>& a,
                                              const std::vector<NamedTensors>& b);

}  // namespace ortprof
