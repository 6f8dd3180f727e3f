#pragma once

#include <string>
#include <vector>

#include "ortprof/graph/inputs/input_shapes.hpp"
#include "ortprof/graph/tensors/host_tensor.hpp"

namespace ortprof {

/// Values that make the model do its real work. `timid`, if set, stands in for each whole number
/// that nothing in the graph vouches for.
Fill choose_fill(const ModelInput& input, const ChosenShapes& sizes, std::optional<double> timid);

/// Fails if the value does not fit the input's type.
Fill given_fill(const InputValue& value, const ModelInput& input);

/// The tensors of an input that comes from no file. A map gives its keys, then its values.
std::vector<HostTensor> generate(const InputSpec& input);

}  // namespace ortprof
