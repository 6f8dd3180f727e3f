#pragma once

#include <string>
#include <vector>

#include "ortprof/graph/inputs/model_input.hpp"
#include "ortprof/profile/input_request.hpp"

namespace ortprof {

/// Proposes inputs for a model, from what the user set and what the graph reveals.
class InputPlanner {
 public:
  /// `graph` is null for a model in ORT's own format. Fails if `request` does not fit the model.
  InputPlanner(const Path& model, const std::vector<InputDeclaration>& declared, const GraphIndex* graph,
               InputRequest request);

  /// Candidates, the most realistic first. The inputs of `like`, from another model or process,
  /// come before all others wherever they fit.
  std::vector<InputPlan> ladder(const std::vector<InputSpec>& like) const;

  /// Names the input at fault and the flag that sets it, given ORT's error for `plan`.
  std::string explain_failure(const InputPlan& plan, const std::string& error) const;

 private:
  Path model_;
  const GraphIndex* graph_;
  InputRequest request_;
  std::vector<ModelInput> inputs_;
  std::map<std::string, Fill> given_fills_;
};

}  // namespace ortprof
