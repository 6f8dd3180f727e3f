#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ortprof/graph/inputs/model_input.hpp"
#include "ortprof/graph/tensors/host_tensor.hpp"

namespace ortprof {

/// Attaches what one --input names to the inputs that it feeds, with the shapes that it holds.
void attach_files(const std::string& argument, std::vector<ModelInput>& inputs);

/// The first ONNX test-data folder beside a model.
std::optional<Path> find_test_data(const Path& model);

/// The tensors of an input that comes from files, in the input's type. None for an empty optional.
std::vector<HostTensor> read_input(const InputSpec& input);

}  // namespace ortprof
