#pragma once

#include <functional>
#include <string>
#include <vector>

#include "ortprof/graph/inputs/input_shapes.hpp"
#include "ortprof/graph/inputs/model_input.hpp"
#include "ortprof/profile/input_request.hpp"

namespace ortprof {

/// Proposes inputs for a model, from what the user set and what the graph reveals.
class InputPlanner {
 public:
  /// `graph` is null for a model in ORT's own format. Fails if `request` does not fit the model.
  InputPlanner(const Path& model, const std::vector<InputDeclaration>& declared, const GraphIndex* graph,
               InputRequest request);

  /// Offers plans to `accept`, the most realistic first, until it returns true. The inputs of `like`, from
  /// another model or process, come before all others wherever they fit.
  void offer_plans(const std::vector<InputSpec>& like,
                   const std::function<bool(const InputPlan&)>& accept) const;

  /// Names the input at fault and the flag that sets it, given ORT's error for `plan`.
  std::string explain_failure(const InputPlan& plan, const std::string& error) const;

 private:
  InputPlan plan_like(const std::vector<InputSpec>& like) const;
  std::optional<InputPlan> plan_from_test_data() const;
  std::optional<InputPlan> plan_from_recording() const;
  /// With the sizes that nodes deep in the graph demand.
  PinnedSizes demanded_sizes() const;
  Path model_;
  const GraphIndex* graph_;
  InputRequest request_;
  std::vector<ModelInput> inputs_;
  std::map<std::string, Fill> given_fills_;
};

}  // namespace ortprof
