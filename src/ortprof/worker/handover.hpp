#pragma once

#include <string>
#include <vector>

#include "ortprof/base/files.hpp"
#include "ortprof/graph/inputs/input_spec.hpp"
#include "ortprof/graph/tensors/compare.hpp"

// What one worker hands to another. The host passes it on unread.
namespace ortprof {

std::string encode_recipe(const std::vector<InputSpec>& inputs);
std::vector<InputSpec> decode_recipe(const std::string& recipe);

void write_outputs(const std::vector<NamedTensors>& outputs, const Path& file);
std::vector<NamedTensors> read_outputs(const Path& file);

}  // namespace ortprof
