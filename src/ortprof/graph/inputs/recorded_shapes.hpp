#pragma once

#include <vector>

#include "ortprof/graph/inputs/model_input.hpp"
#include "ortprof/profile/input_request.hpp"

namespace ortprof {

/// Gives each input whose shape is still open the one that `request.recorded` shows for it, if any fits.
void adopt_recorded_shapes(std::vector<ModelInput>& inputs, const GraphIndex* graph,
                           const InputRequest& request);

}  // namespace ortprof
