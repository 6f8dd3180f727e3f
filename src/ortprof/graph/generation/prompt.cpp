#include "ortprof/graph/generation/prompt.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/graph/inputs/input_files.hpp"
#include "ortprof/graph/inputs/input_planner.hpp"
#include "ortprof/graph/inputs/input_values.hpp"
#include "ortprof/graph/tensors/element_type.hpp"
#include "ortprof/profile/tensor_shape.hpp"

namespace ortprof {
namespace {

constexpr int64_t kUsualPrompt = 128, kUsualNewTokens = 64;

bool is_given(const InputSpec& input) { return input.fill.is_given || !input.files.empty(); }

std::vector<double> numbers_of(const InputSpec& input) {
  const HostTensor tensor = (input.files.empty() ? generate(input) : read_input(input)).at(0);
  std::vector<double> numbers(tensor.size());
  for (size_t at = 0; at < numbers.size(); ++at)
    numbers[at] = element_type(tensor.type).read(tensor.bytes.data(), at);
  return numbers;
}

/// As a plain run would plan them, from what the user gave.
std::vector<InputSpec> plan_inputs(const PromptRequest& request,
                                   const std::vector<InputDeclaration>& declared,
                                   const std::vector<DecoderInput>& of_decoders) {
  InputRequest inputs = request.inputs;
  // Sizes for the caches are not this planner's.
  std::erase_if(inputs.dims, [&](const auto& dim) {
    const auto has_it = [&](const InputDeclaration& input) {
      return input.axes && std::ranges::count(*input.axes, dim.first, &Axis::symbol) > 0;
    };
    if (std::ranges::any_of(declared, has_it)) return false;
    const auto cache = std::ranges::find_if(of_decoders, has_it);
    if (cache == of_decoders.end()) return false;
    if (!cache->is_cache() ||
        (cache->token_axis && cache->axes.value()[*cache->token_axis].symbol == dim.first))
      fail("--dim {}: the loop sets that size in each step. Use --prompt and --generate.", dim.first);
    return true;
  });
  const auto refuse_if_fed = [&](const std::string& name) {
    if (std::ranges::count(declared, name, &InputDeclaration::name) == 0 &&
        std::ranges::count(of_decoders, name, &DecoderInput::name) > 0)
      fail("the loop feeds {} in each step, so leave it out.", name);
  };
  for (const InputValue& value : inputs.values) refuse_if_fed(value.input);
  for (const InputFile& file : inputs.samples.empty() ? inputs.files : inputs.samples.front())
    refuse_if_fed(file.input);
  std::vector<InputSpec> specs;
  InputPlanner(request.model, declared, nullptr, inputs)
      .offer_candidates({}, [&](const InputCandidate& candidate) {
        if (candidate.samples > 1)
          fail("a generation takes one prompt, and there are {}.", candidate.samples);
        specs = candidate.plan(0).inputs;
        return true;
      });
  for (const InputSpec& input : specs) {
    if (input.shape.size() > 1 && input.shape.front() != 1 && !input.name.ends_with("position_ids"))
      fail("a generation runs one sequence, and {} has a batch of {}.", input.name, input.shape.front());
  }
  return specs;
}

/// Gives token ids their length, and seeded values unless the user gave some.
void settle_tokens(InputSpec& ids, int64_t asked, int64_t usual, const PromptRequest& request) {
  const bool is_list =
      ids.fill.is_given && ids.fill.kind == Fill::kRepeat && (ids.fill.numbers.size() > 1 || usual == 1);
  const int64_t planned = ids.shape.empty() ? 1 : ids.shape.back();
  const int64_t given = !ids.files.empty()                       ? planned
                        : is_list && ids.fill.numbers.size() > 1 ? std::ssize(ids.fill.numbers)
                                                                 : asked;
  if (asked > 0 && asked != given)
    fail("--prompt is {}, but what was given for {} holds {}. Leave one out.", asked, ids.name,
         count_of(static_cast<size_t>(given), "token"));
  for (const double id : !ids.files.empty()  ? numbers_of(ids)
                         : ids.fill.is_given ? ids.fill.numbers
                                             : std::vector<double>()) {
    if (id < 0 || (request.vocabulary > 0 && id >= static_cast<double>(request.vocabulary)))
      fail("{} holds an id outside the model's vocabulary{}. Use the model's own tokenizer.", ids.name,
           request.vocabulary > 0 ? fmt::format(" of {}", request.vocabulary) : "");
  }
  if (!ids.files.empty()) return;
  ids.shape = {1, asked > 0                 ? asked
                  : is_list                 ? std::ssize(ids.fill.numbers)
                  : planned != kUsualPrompt ? planned
                                            : usual};
  ids.seed = request.inputs.seed;
  if (!ids.fill.is_given)
    ids.fill = {Fill::kRandom, {0, request.vocabulary > 0 ? static_cast<double>(request.vocabulary - 1) : 1}};
}

}  // namespace

Prompt plan_prompt(const PromptRequest& request, const std::vector<InputDeclaration>& of_encoder,
                   const std::vector<DecoderInput>& of_decoders, const ModelConfig& config) {
  const auto text = std::ranges::find_if(
      of_encoder, [](const InputDeclaration& input) { return input.name.ends_with("input_ids"); });
  const bool encodes_text = text != of_encoder.end();
  std::vector<InputDeclaration> declared = of_encoder;
  const auto tokens = std::ranges::find(of_decoders, Feed::kTokens, &DecoderInput::feed);
  if (tokens == of_decoders.end())
    fail("{} has no input for token ids, such as input_ids, so it is no decoder that ortprof knows.",
         request.model.string());
  InputDeclaration& start = declared.emplace_back(*tokens);
  if (!of_encoder.empty()) start.axes = {{{1}, {-1, "decoder_sequence_length"}}};
  if (encodes_text && start.name == text->name) start.name = "decoder_" + start.name;
  for (const DecoderInput& input : of_decoders) {
    // A tokenizer gives a mask with the ids, so one may be given.
    const bool may_be_given =
        input.feed == Feed::kUnknown || (input.feed == Feed::kMask && of_encoder.empty());
    if (may_be_given && std::ranges::count(declared, input.name, &InputDeclaration::name) == 0)
      declared.push_back(input);
  }

  std::vector<InputSpec> specs = plan_inputs(request, declared, of_decoders);
  Prompt prompt;
  for (const InputSpec& input : std::span(specs).subspan(of_encoder.size() + 1)) {
    if (std::ranges::find(of_decoders, input.name, &DecoderInput::name)->feed == Feed::kMask) {
      if (is_given(input) && std::ranges::count(numbers_of(input), 0) > 0)
        fail("{} holds zeros. Give the prompt without its padding.", input.name);
    } else if (input.name.starts_with("past") && !is_given(input)) {
      fail("no output feeds the cache {}. If the export has a decoder_model.onnx, put it beside this one.",
           input.name);
    } else if (is_given(input)) {
      prompt.others.push_back(input);
    } else {
      fail(
          "ortprof does not know what the decoder's input {0} takes in each step. If that stays the same, "
          "give it with --value {0}=N or --input. "
          "Else record a program that runs the model.",
          input.name);
    }
  }
  specs.resize(of_encoder.size() + 1);

  const int64_t room = config.positions.value_or(INT32_MAX);
  const int64_t usual = std::clamp<int64_t>(encodes_text             ? config.encoder_positions.value_or(room)
                                            : request.new_tokens > 0 ? room - request.new_tokens + 1
                                                                     : room / 2,
                                            1, kUsualPrompt);
  InputSpec& ids = specs.back();
  settle_tokens(ids, encodes_text ? 0 : request.length, of_encoder.empty() ? usual : 1, request);
  prompt.tokens = numbers_of(ids);
  if (!of_encoder.empty() && !is_given(ids)) {
    prompt.tokens.front() = static_cast<double>(config.start_token.value_or(0));
    ids.fill = {Fill::kRepeat, prompt.tokens};
  }
  prompt.length = static_cast<uint32_t>(prompt.tokens.size());
  if (encodes_text) {
    InputSpec& source = specs[static_cast<size_t>(text - of_encoder.begin())];
    settle_tokens(source, request.length, usual, request);
    prompt.length = static_cast<uint32_t>(source.shape.back());
    for (InputSpec& input : std::span(specs).first(of_encoder.size())) {
      if (input.files.empty() && input.shape.size() == 2) input.shape = source.shape;
    }
    if (prompt.length > config.encoder_positions.value_or(INT32_MAX))
      fail("the encoder of {} takes at most {} tokens, and the prompt has {}. Lower --prompt.",
           request.model.string(), config.encoder_positions.value_or(0), prompt.length);
  }
  if (prompt.tokens.empty()) fail("the prompt holds no token.");

  // The last new token is not fed back.
  const int64_t most = room - std::ssize(prompt.tokens) + 1;
  prompt.new_tokens = request.new_tokens > 0
                          ? request.new_tokens
                          : static_cast<uint32_t>(std::clamp<int64_t>(most, 1, kUsualNewTokens));
  if (prompt.new_tokens > most)
    fail("{} has a limit of {} positions, and a prompt of {} with {} needs {}. Lower --prompt or --generate.",
         request.model.string(), room, prompt.tokens.size(), count_of(prompt.new_tokens, "new token"),
         prompt.tokens.size() + prompt.new_tokens - 1);
  prompt.shown = specs;
  std::ranges::copy(prompt.others, std::back_inserter(prompt.shown));
  specs.pop_back();
  prompt.of_encoder = std::move(specs);
  return prompt;
}

}  // namespace ortprof
