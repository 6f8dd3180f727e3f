#pragma once

#include "ortprof/experiment/optimize/recipe.hpp"
#include "ortprof/measure/node_errors.hpp"

namespace ortprof {

/// Picks a precision for each layer. It assumes that times add up and that errors do so as squares, which
/// real candidates then check.
class PrecisionChoice {
 public:
  explicit PrecisionChoice(const ModelSurvey& survey) : survey_(survey), options_(survey.layers.size()) {}

  /// From a model that has this precision everywhere, and that was measured to have that speed-up and error.
  void add(Precision precision, const std::vector<NodeTrade>& trades, double speedup, double error);
  /// The most time that can be saved within that error. Empty if no layer changes.
  std::vector<Precision> within(double error) const;

 private:
  struct Option {
    Precision precision = Precision::kFloat;
    double saved = 0;  ///< as a share of a run
    double squared_error = 0;
  };

  const ModelSurvey& survey_;
  std::vector<std::vector<Option>> options_;  ///< of each layer
};

}  // namespace ortprof
