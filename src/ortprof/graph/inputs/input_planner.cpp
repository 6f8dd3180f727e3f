#include "ortprof/graph/inputs/input_planner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/graph/graph_queries.hpp"
#include "ortprof/graph/inputs/input_values.hpp"
#include "ortprof/graph/inputs/recorded_shapes.hpp"
#include "ortprof/graph/inputs/size_demands.hpp"
#include "ortprof/graph/inputs/size_search.hpp"
#include "ortprof/profile/model_config.hpp"

namespace ortprof {
namespace {

/// Usual sizes first, then those that some families of models insist on, then small ones.
constexpr auto kSizeGuesses = std::to_array<SizeGuess>({
    {128, 224, 16000, 128, 2},
    {64, 256, 512, 64, 1},
    {32, 384, 576, 32, 3},
    {16, 512, 1536, 16, 4},
    {128, 640, 512, 1, 2},
    {256, 518, 256, 256, 0},
    {512, 299, 48000, 512, 1},
    {3000, 128, 480000, 80, 2},
    {77, 96, 1024, 3, 3},
    {8, 64, 160, 8, 4},
    {4, 32, 64, 4, 1},
    {2, 28, 16, 2, 2},
});
constexpr auto kOtherSides = std::to_array<int64_t>({336, 448, 416, 320, 240, 192, 160, 112, 56, 48});

std::vector<SizeGuess> size_guesses(const GraphIndex* graph) {
  constexpr size_t kMostFromWeights = 12;
  std::vector<SizeGuess> guesses(kSizeGuesses.begin(), kSizeGuesses.end());
  const SizeGuess usual = guesses.front();
  for (const int64_t side : kOtherSides)
    guesses.push_back({usual.length, side, usual.samples, usual.other, 4});
  std::vector<int64_t> sizes = graph != nullptr ? sizes_of_weights(*graph) : std::vector<int64_t>();
  sizes.resize(std::min(sizes.size(), kMostFromWeights));
  sizes.push_back(1);  // last, since it broadcasts against anything
  for (const int64_t size : sizes) guesses.push_back({size, size, size, size, usual.rank});
  return guesses;
}

const InputSpec* twin_of(const std::vector<ModelInput>& inputs, size_t position,
                         const std::vector<InputSpec>& others) {
  const bool is_in_place = position < others.size() && others[position].name == inputs[position].name;
  const auto named = is_in_place ? others.begin() + static_cast<ptrdiff_t>(position)
                                 : std::ranges::find(others, inputs[position].name, &InputSpec::name);
  const InputSpec* twin = named != others.end()            ? &*named
                          : others.size() == inputs.size() ? &others[position]
                                                           : nullptr;
  const auto is_text = [](int type) { return element_type(type).family == ElementType::kString; };
  const bool usable = twin != nullptr && twin->container == inputs[position].container &&
                      is_text(twin->type) == is_text(inputs[position].type);
  return usable && fits(twin->shape, inputs[position]) ? twin : nullptr;
}

}  // namespace

InputPlanner::InputPlanner(const Path& model, const std::vector<InputDeclaration>& declared,
                           const GraphIndex* graph, InputRequest request)
    : model_(model),
      graph_(graph),
      request_(std::move(request)),
      inputs_(study_inputs(declared, graph)),
      samples_(list_samples(request_, inputs_)) {
  adopt_request();
}

void InputPlanner::adopt_request() {
  const auto input_named = [&](const std::string& name, std::string_view flag) -> ModelInput& {
    return inputs_[static_cast<size_t>(&find_input(inputs_, name, flag) - inputs_.data())];
  };
  for (const auto& [name, shape] : request_.shapes) {
    ModelInput& input = input_named(name, "--shape");
    if (input.given_shape && input.given_shape != shape)
      fail<UsageError>("--shape is given for {} with and without its name. Spell it one way.", input.name);
    input.given_shape = shape;
  }
  for (InputValue value : request_.values) {
    if (!value.text.empty())
      std::tie(value.input, value.text) = split_after_input(value.input + "=" + value.text, inputs_);
    ModelInput& input = input_named(value.input, "--value");
    const Fill fill = given_fill(value, input);
    if (given_fills_.emplace(input.name, fill).first->second != fill)
      fail<UsageError>("--value is given twice for {}. Leave one out.", input.name);
    if (fill.kind == Fill::kRepeat && fill.numbers.size() > 1 && input.rank() == 1 && !input.given_shape &&
        samples_.empty()) {
      if (const Dims shape{std::ssize(fill.numbers)}; fits(shape, input)) input.given_shape = shape;
    }
  }
}

std::vector<ModelInput> InputPlanner::inputs_with(const SampleFiles& files) const {
  std::vector<ModelInput> inputs = inputs_;
  files.attach_to(inputs);
  for (ModelInput& input : inputs) {
    if (given_fills_.contains(input.name)) input.files.clear();
  }
  return inputs;
}

std::vector<ModelInput> InputPlanner::inputs_of(size_t sample) const {
  return sample < samples_.size() ? inputs_with(samples_[sample]) : inputs_;
}

InputPlan InputPlanner::make_plan(std::string name, const std::vector<ModelInput>& inputs,
                                  const Guess& guess) const {
  ChosenShapes sizes = choose_shapes(inputs, request_.dims, guess.sizes, guess.pinned);
  InputPlan plan{.name = std::move(name), .dims = sizes.dims, .assumed = sizes.assumed, .batch = sizes.batch};
  for (const ModelInput& input : inputs) {
    const size_t position = plan.inputs.size();
    plan.inputs.push_back({.name = input.name,
                           .type = input.type,
                           .container = input.container,
                           .key_type = input.key_type,
                           .is_optional = input.is_optional,
                           .shape = sizes.shapes[position],
                           .fill = given_fills_.contains(input.name) ? given_fills_.at(input.name)
                                                                     : choose_fill(input, sizes, guess.timid),
                           .seed = request_.seed * 1000003 + position,
                           .files = input.files,
                           .array = input.array});
  }
  return plan;
}

InputCandidate InputPlanner::guessing(Guess guess) const {
  return {std::max<size_t>(samples_.size(), 1), [this, guess = std::move(guess)](size_t sample) {
            return make_plan(samples_.empty() ? "" : samples_[sample].name, inputs_of(sample), guess);
          }};
}

InputCandidate InputPlanner::copying(const std::vector<InputPlan>& plans) const {
  return {plans.size(), [this, &plans](size_t sample) {
            std::vector<const InputSpec*> twins;
            while (twins.size() < inputs_.size())
              twins.push_back(twin_of(inputs_, twins.size(), plans[sample].inputs));
            std::vector<ModelInput> inputs =
                std::ranges::count(twins, nullptr) > 0 ? inputs_of(sample) : inputs_;
            for (size_t position = 0; position < inputs.size(); ++position) {
              if (twins[position] != nullptr) inputs[position].given_shape = twins[position]->shape;
            }
            InputPlan plan = make_plan(plans[sample].name, inputs, {kSizeGuesses.front()});
            for (size_t position = 0; InputSpec& input : plan.inputs) {
              if (const InputSpec* twin = twins[position++])
                std::tie(input.fill, input.seed, input.files, input.array) =
                    std::tie(twin->fill, twin->seed, twin->files, twin->array);
            }
            return plan;
          }};
}

std::optional<InputCandidate> InputPlanner::from_test_data() const {
  const std::optional<Path> folder = find_test_data(model_);
  if (!folder || inputs_.empty()) return std::nullopt;
  try {
    const SampleFiles files = list_samples({.files = {{"", folder->string()}}}, inputs_).front();
    return InputCandidate{1, [plan = make_plan(files.name, inputs_with(files), {kSizeGuesses.front()})](
                                 size_t) { return plan; }};
  } catch (const Error&) {
    return std::nullopt;  // it may be for another model in the folder; the caller sees that no input uses it
  }
}

std::optional<InputCandidate> InputPlanner::from_recording() const {
  if (request_.recorded.empty() || samples_.size() > 1) return std::nullopt;
  return InputCandidate{samples_.empty() ? request_.recorded.size() : 1, [this](size_t sample) {
                          std::vector<ModelInput> inputs = inputs_of(sample);
                          adopt_recorded_shapes(inputs, graph_, request_.recorded[sample], request_.dims);
                          return make_plan("recorded " + std::to_string(sample), inputs,
                                           {kSizeGuesses.front()});
                        }};
}

PinnedSizes InputPlanner::configured_sizes() const {
  ModelConfig config;
  try {
    config = read_model_config(model_);
  } catch (const Error&) {
    return {};  // a file of that name may be for something else
  }
  PinnedSizes sizes;
  for (size_t at = 0; at < inputs_.size(); ++at) {
    const std::vector<Axis> axes = inputs_[at].axes.value_or(std::vector<Axis>());
    for (size_t axis = 0; axis < axes.size(); ++axis) {
      if (config.dims.contains(axes[axis].symbol)) sizes[{at, axis}] = config.dims.at(axes[axis].symbol);
      if (config.frames && axis == 2 && inputs_[at].named({"features"})) sizes[{at, axis}] = *config.frames;
    }
  }
  return sizes;
}

PinnedSizes InputPlanner::demanded_sizes() const {
  if (graph_ == nullptr) return {};
  std::vector<int64_t> usual;
  for (const SizeGuess& guess : size_guesses(nullptr))
    usual.insert(usual.end(), {guess.side, guess.length, guess.samples});
  const std::vector<ModelInput> inputs = inputs_of(0);
  return search_sizes(*graph_, inputs, usual, [&](const PinnedSizes& pinned) {
    return choose_shapes(inputs, request_.dims, kSizeGuesses.front(), pinned);
  });
}

void InputPlanner::offer_candidates(const std::vector<InputPlan>& to_copy,
                                    const std::function<bool(const InputCandidate&)>& accept) const {
  std::vector<std::vector<InputSpec>> offered;
  const auto offer = [&](const std::optional<InputCandidate>& candidate) {
    if (!candidate) return false;
    std::vector<InputSpec> first = candidate->plan(0).inputs;
    if (std::ranges::count(offered, first) > 0) return false;
    offered.push_back(std::move(first));
    return accept(*candidate);
  };
  const bool user_chose =
      request_.has_data() || !request_.shapes.empty() || !request_.dims.empty() || !request_.values.empty();
  if (!to_copy.empty() && offer(copying(to_copy))) return;
  const std::optional<InputCandidate> recorded = from_recording();
  const std::optional<InputCandidate> test_data = user_chose ? std::nullopt : from_test_data();
  const bool test_data_leads =
      test_data && (!recorded || (recorded->samples == 1 &&
                                  std::ranges::equal(test_data->plan(0).inputs, recorded->plan(0).inputs, {},
                                                     &InputSpec::shape, &InputSpec::shape)));
  if ((test_data_leads && offer(test_data)) || offer(recorded) || offer(test_data)) return;

  // Usual sizes on many free axes multiply into gigabytes, so such guesses come last.
  std::vector<InputCandidate> large;
  const auto offer_guess = [&](Guess guess) {
    InputCandidate candidate = guessing(std::move(guess));
    const auto is_modest = [](const InputSpec& input) { return element_count(input.shape) <= 1 << 24; };
    if (user_chose || std::ranges::all_of(candidate.plan(0).inputs, is_modest)) return offer(candidate);
    large.push_back(std::move(candidate));
    return false;
  };
  if (offer_guess({kSizeGuesses.front(), std::nullopt, configured_sizes()}) ||
      offer_guess({kSizeGuesses.front()}))
    return;
  const PinnedSizes demanded = demanded_sizes();
  for (const std::optional<double> timid :
       {std::optional<double>(), std::optional(1.0), std::optional(0.0)}) {
    if (offer_guess({kSizeGuesses.front(), timid, demanded})) return;
    for (const SizeGuess& sizes : size_guesses(graph_)) {
      if (offer_guess({sizes, timid})) return;
    }
  }
  std::ignore = std::ranges::any_of(large, offer);
}

std::string InputPlanner::explain_failure(const InputPlan& plan, const std::string& error) const {
  if (graph_ != nullptr) {
    const InferredShapes declared(*graph_, {});
    if (const uint32_t node = declared.first_unmet(); node != kNone) {
      return fmt::format(
          "node {} ({}) cannot run on any input: it needs {}. The fault is in the model, so export it again. "
          "ONNX Runtime says: {}",
          graph_->nodes[node].name, graph_->nodes[node].op(), declared.demand_of(node).value().describe(),
          error);
    }
  }
  // ORT says "... while running Gather node. Name:'embed' Status Message: ...", outermost node first.
  constexpr std::string_view kBeforeName = "Name:'";
  std::vector<std::string> suspects;
  if (const size_t at = error.find(kBeforeName); at != error.npos && graph_ != nullptr) {
    const size_t start = at + kBeforeName.size();
    suspects = inputs_reaching(*graph_,
                               std::string_view(error).substr(start, error.find("' Status", start) - start));
  }
  std::vector<const InputSpec*> at_fault;
  for (const std::string& name : suspects) {
    if (const auto input = std::ranges::find(plan.inputs, name, &InputSpec::name); input != plan.inputs.end())
      at_fault.push_back(&*input);
  }
  if (at_fault.empty()) {
    for (const InputSpec& input : plan.inputs) at_fault.push_back(&input);
  }
  if (at_fault.empty()) return "the model does not run. ONNX Runtime says: " + error;
  std::vector<std::string> described;
  for (const InputSpec* input : at_fault) {
    const InputSummary summary = summarize(*input);
    described.push_back(fmt::format("{} ({}, {})", summary.name,
                                    to_string(TensorShape{summary.type, summary.shape}), summary.values));
  }
  return fmt::format(
      "the model does not run on {4}{0} {1}. Set it with --shape {2}=AxB, --dim NAME=N, --value {2}=N or "
      "--input {2}=FILE. "
      "ONNX Runtime says: {3}",
      described.size() == 1 ? "input" : "one of the inputs", list_of(described, 4), at_fault.front()->name,
      error, samples_.size() > 1 ? plan.name + ", with " : "");
}

}  // namespace ortprof
