#pragma once

#include "ortprof/experiment/optimize/recipe.hpp"

namespace ortprof {

using Script = std::vector<std::string>;

struct ScriptSetting {
  Path model, destination;
  ModelSurvey survey;  ///< of the model after the recipe's rewrites
  Script samples;      ///< lines that define `samples`, for calibration
  std::vector<std::string> op_libraries;
};

/// Python that follows the recipe with ONNX Runtime's own tools. ortprof runs the same lines that it prints.
Script write_script(const Recipe& recipe, const ScriptSetting& setting);

/// Lines that read ortprof's own copies of the samples.
Script read_copied_samples(const ChosenSamples& samples);
/// Lines that read the user's own files. `numbers` are those of the samples.
Script read_users_samples(const ChosenSamples& samples, std::span<const uint32_t> numbers);

}  // namespace ortprof
