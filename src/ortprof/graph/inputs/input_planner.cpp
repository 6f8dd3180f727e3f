#include "ortprof/graph/inputs/input_planner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/graph/graph_queries.hpp"
#include "ortprof/graph/inputs/input_files.hpp"
#include "ortprof/graph/inputs/input_values.hpp"
#include "ortprof/graph/inputs/recorded_shapes.hpp"
#include "ortprof/graph/inputs/size_demands.hpp"
#include "ortprof/graph/inputs/size_search.hpp"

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

InputPlan make_plan(const std::vector<ModelInput>& inputs, const InputRequest& request,
                    const std::map<std::string, Fill>& fills, const SizeGuess& guess,
                    std::optional<double> timid, const PinnedSizes& pinned = {}) {
  ChosenShapes sizes = choose_shapes(inputs, request.dims, guess, pinned);
  InputPlan plan{.dims = sizes.dims, .assumed = sizes.assumed, .batch = sizes.batch};
  for (const ModelInput& input : inputs) {
    const size_t position = plan.inputs.size();
    plan.inputs.push_back(
        {.name = input.name,
         .type = input.type,
         .container = input.container,
         .key_type = input.key_type,
         .is_optional = input.is_optional,
         .shape = sizes.shapes[position],
         .fill = fills.contains(input.name) ? fills.at(input.name) : choose_fill(input, sizes, timid),
         .seed = request.seed * 1000003 + position,
         .files = input.files,
         .array = input.array});
  }
  return plan;
}

const InputSpec* twin_of(const std::vector<ModelInput>& inputs, size_t position,
                         const std::vector<InputSpec>& like) {
  const bool is_in_place = position < like.size() && like[position].name == inputs[position].name;
  const auto named = is_in_place ? like.begin() + static_cast<ptrdiff_t>(position)
                                 : std::ranges::find(like, inputs[position].name, &InputSpec::name);
  const InputSpec* twin = named != like.end()            ? &*named
                          : like.size() == inputs.size() ? &like[position]
                                                         : nullptr;
  const auto is_text = [](int type) { return element_type(type).family == ElementType::kString; };
  const bool usable = twin != nullptr && twin->container == inputs[position].container &&
                      is_text(twin->type) == is_text(inputs[position].type);
  return usable && fits(twin->shape, inputs[position]) ? twin : nullptr;
}

}  // namespace

InputPlanner::InputPlanner(const Path& model, const std::vector<InputDeclaration>& declared,
                           const GraphIndex* graph, InputRequest request)
    : model_(model), graph_(graph), request_(std::move(request)), inputs_(study_inputs(declared, graph)) {
  for (const auto& [name, shape] : request_.shapes) find_input(inputs_, name, "--shape").given_shape = shape;
  for (const std::string& argument : request_.files) attach_files(argument, inputs_);
  for (const auto& [before_equals, rest] : request_.values) {
    const auto [name, text] = split_after_input(before_equals + "=" + rest, inputs_);
    ModelInput& input = find_input(inputs_, name, "--value");
    input.files.clear();
    const Fill& fill = given_fills_[input.name] = parse_fill(text, input);
    if (fill.kind == Fill::kRepeat && fill.numbers.size() > 1 && input.rank() == 1 && !input.given_shape) {
      if (const Dims shape{std::ssize(fill.numbers)}; fits(shape, input)) input.given_shape = shape;
    }
  }
}

InputPlan InputPlanner::plan_like(const std::vector<InputSpec>& like) const {
  std::vector<ModelInput> inputs = inputs_;
  std::vector<const InputSpec*> twins;
  for (ModelInput& input : inputs) {
    twins.push_back(twin_of(inputs, twins.size(), like));
    if (twins.back() != nullptr) input.given_shape = twins.back()->shape;
  }
  InputPlan plan = make_plan(inputs, request_, given_fills_, kSizeGuesses.front(), std::nullopt);
  for (size_t position = 0; InputSpec& input : plan.inputs) {
    if (const InputSpec* twin = twins[position++])
      std::tie(input.fill, input.seed, input.files, input.array) =
          std::tie(twin->fill, twin->seed, twin->files, twin->array);
  }
  return plan;
}

std::optional<InputPlan> InputPlanner::plan_from_test_data() const {
  const std::optional<Path> folder = find_test_data(model_);
  if (!folder) return std::nullopt;
  try {
    std::vector<ModelInput> inputs = inputs_;
    attach_files(folder->string(), inputs);
    return make_plan(inputs, request_, given_fills_, kSizeGuesses.front(), std::nullopt);
  } catch (const Error&) {
    return std::nullopt;  // it may be for another model in the folder; the caller sees that no input uses it
  }
}

std::optional<InputPlan> InputPlanner::plan_from_recording() const {
  if (request_.recorded.empty()) return std::nullopt;
  std::vector<ModelInput> inputs = inputs_;
  adopt_recorded_shapes(inputs, graph_, request_);
  return make_plan(inputs, request_, given_fills_, kSizeGuesses.front(), std::nullopt);
}

PinnedSizes InputPlanner::demanded_sizes() const {
  if (graph_ == nullptr) return {};
  std::vector<int64_t> usual;
  for (const SizeGuess& guess : size_guesses(nullptr))
    usual.insert(usual.end(), {guess.side, guess.length, guess.samples});

  return search_sizes(*graph_, inputs_, usual, [&](const PinnedSizes& pinned) {
    return choose_shapes(inputs_, request_.dims, kSizeGuesses.front(), pinned);
  });
}

void InputPlanner::offer_plans(const std::vector<InputSpec>& like,
                               const std::function<bool(const InputPlan&)>& accept) const {
  std::vector<std::vector<InputSpec>> offered;
  const auto offer = [&](const std::optional<InputPlan>& plan) {
    if (!plan || std::ranges::count(offered, plan->inputs) > 0) return false;
    offered.push_back(plan->inputs);
    return accept(*plan);
  };
  const bool user_chose = !request_.files.empty() || !request_.shapes.empty() || !request_.dims.empty() ||
                          !request_.values.empty();
  if (!like.empty() && offer(plan_like(like))) return;
  const std::optional<InputPlan> recorded = plan_from_recording();
  const std::optional<InputPlan> test_data = user_chose ? std::nullopt : plan_from_test_data();
  const bool test_data_leads =
      test_data && (!recorded || std::ranges::equal(test_data->inputs, recorded->inputs, {},
                                                    &InputSpec::shape, &InputSpec::shape));
  if ((test_data_leads && offer(test_data)) || offer(recorded) || offer(test_data)) return;

  // Usual sizes on many free axes multiply into gigabytes, so such plans come last.
  std::vector<InputPlan> large;
  const auto offer_guess = [&](InputPlan plan) {
    const auto is_modest = [](const InputSpec& input) { return element_count(input.shape) <= 1 << 24; };
    if (user_chose || std::ranges::all_of(plan.inputs, is_modest)) return offer(plan);
    large.push_back(std::move(plan));
    return false;
  };
  if (offer_guess(make_plan(inputs_, request_, given_fills_, kSizeGuesses.front(), std::nullopt))) return;
  const PinnedSizes demanded = demanded_sizes();
  for (const std::optional<double> timid :
       {std::optional<double>(), std::optional(1.0), std::optional(0.0)}) {
    if (offer_guess(make_plan(inputs_, request_, given_fills_, kSizeGuesses.front(), timid, demanded)))
      return;
    for (const SizeGuess& guess : size_guesses(graph_)) {
      if (offer_guess(make_plan(inputs_, request_, given_fills_, guess, timid))) return;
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
      "the model does not run on {0} {1}. Set it with --shape {2}=AxB, --dim NAME=N, --value {2}=N or "
      "--input {2}=FILE. "
      "ONNX Runtime says: {3}",
      described.size() == 1 ? "input" : "one of the inputs", list_of(described, 4), at_fault.front()->name,
      error);
}

}  // namespace ortprof
