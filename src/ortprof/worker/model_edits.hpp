#pragma once

#include "ortprof/graph/graph_index.hpp"
#include "ortprof/measure/model_survey.hpp"

namespace ortprof {

ModelSurvey survey_model(const GraphIndex& graph, const Path& file);

/// See WorkerProcess::edit_model.
void edit_model(const Path& file, const std::vector<Rewrite>& edits, const Path& destination);

}  // namespace ortprof
