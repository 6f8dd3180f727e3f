#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "ortprof/graph/graph_index.hpp"
#include "ortprof/graph/inputs/input_shapes.hpp"
#include "ortprof/graph/inputs/model_input.hpp"
#include "ortprof/graph/inputs/sample_files.hpp"
#include "ortprof/profile/input_request.hpp"

namespace ortprof {

/// One way to fill what the user left open, for every sample.
struct InputCandidate {
  size_t samples = 1;
  std::function<InputPlan(size_t sample)> plan;
};

/// Proposes inputs for a model, from what the user set and what the graph reveals.
class InputPlanner {
 public:
  /// `graph` is null for a model in ORT's own format. Fails if `request` does not fit the model.
  InputPlanner(const Path& model, const std::vector<InputDeclaration>& declared, const GraphIndex* graph,
               InputRequest request);

  /// Offers candidates to `accept`, the most realistic first, until it returns true. `to_copy`, from another
  /// model or process, comes before all others wherever it fits.
  void offer_candidates(const std::vector<InputPlan>& to_copy,
                        const std::function<bool(const InputCandidate&)>& accept) const;

  /// Names the input at fault and the option that sets it, given ORT's error for `plan`.
  std::string explain_failure(const InputPlan& plan, const std::string& error) const;

 private:
  /// Sizes and values for what nothing else settles. `timid` is that of `choose_fill`.
  struct Guess {
    SizeGuess sizes;
    std::optional<double> timid;
    PinnedSizes pinned;
  };

  void adopt_request();
  std::vector<ModelInput> inputs_with(const SampleFiles& files) const;
  std::vector<ModelInput> inputs_of(size_t sample) const;
  InputPlan make_plan(std::string name, const std::vector<ModelInput>& inputs, const Guess& guess) const;
  InputCandidate guessing(Guess guess) const;
  InputCandidate copying(const std::vector<InputPlan>& plans) const;
  std::optional<InputCandidate> from_test_data() const;
  std::optional<InputCandidate> from_recording() const;
  /// The sizes that the config files beside the model give.
  PinnedSizes configured_sizes() const;
  /// The sizes that nodes deep in the graph demand.
  PinnedSizes demanded_sizes() const;

  Path model_;
  const GraphIndex* graph_;
  InputRequest request_;
  std::vector<ModelInput> inputs_;
  std::vector<SampleFiles> samples_;
  std::map<std::string, Fill> given_fills_;
};

}  // namespace ortprof
