#pragma once

#include "ortprof/graph/inputs/input_spec.hpp"
#include "ortprof/measure/block.hpp"
#include "ortprof/measure/model_survey.hpp"

// Samples in other selections and batches than the user's, for experiments. WorkerProcess describes each.
namespace ortprof {

ChosenSamples choose_samples(const std::vector<InputPlan>& plans, const std::vector<uint32_t>& order,
                             uint32_t to_write, const Path& folder);
std::vector<std::string> regroup_samples(const std::vector<InputPlan>& plans, const Rotation& rotation,
                                         Regrouping how, const Path& folder);

/// Of the positions under the attention masks of a few samples.
double padding_share(const std::vector<InputPlan>& plans);

}  // namespace ortprof
