#pragma once

#include <vector>

#include "ortprof/graph/inputs/model_input.hpp"
#include "ortprof/profile/input_request.hpp"

namespace ortprof {

/// Gives each input whose shape is still open the one that `recorded` shows for it, if any fits. `dims`
/// replace the recorded sizes of their names.
void adopt_recorded_shapes(std::vector<ModelInput>& inputs, const GraphIndex* graph,
                           const RecordedSample& recorded, const std::map<std::string, int64_t>& dims);

}  // namespace ortprof
