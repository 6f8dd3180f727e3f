#pragma once

#include <string>
#include <vector>

#include "ortprof/base/files.hpp"
#include "ortprof/graph/inputs/input_spec.hpp"
#include "ortprof/graph/tensors/compare.hpp"

// What one worker hands to another. The host passes it on unread.
namespace ortprof {

std::string encode_plans(const std::vector<InputPlan>& plans);
std::vector<InputPlan> decode_plans(const std::string& encoded);

/// For each of some runs, its outputs.
using RunOutputs = std::vector<std::vector<NamedTensors>>;
void write_outputs(const RunOutputs& outputs, const Path& file);
RunOutputs read_outputs(const Path& file);

}  // namespace ortprof
