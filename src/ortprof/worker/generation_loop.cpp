#include "ortprof/worker/generation_loop.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/graph/inputs/input_hints.hpp"
#include "ortprof/graph/inputs/input_values.hpp"
#include "ortprof/graph/tensors/element_type.hpp"
#include "ortprof/worker/handover.hpp"

namespace ortprof {
namespace {

constexpr uint32_t kStepsForNodes = 4;
/// These follow a long prompt, and show what a token costs on next to no cache.
constexpr uint32_t kShortSteps = 4;

int64_t most_likely(const HostTensor& logits) {
  if (element_type(logits.type).name == "float") {
    const std::span values(reinterpret_cast<const float*>(logits.bytes.data()), logits.size());
    return std::ranges::max_element(values) - values.begin();
  }
  return static_cast<int64_t>(
      std::ranges::max(std::views::iota(size_t{0}, logits.size()), {},
                       [&](size_t at) { return element_type(logits.type).read(logits.bytes.data(), at); }));
}

/// The first of `names` that the session gives, or else its first output.
std::string output_among(const InferenceSession& session, std::initializer_list<std::string_view> names) {
  const std::vector<std::string>& outputs = session.output_names();
  const auto found = std::ranges::find_first_of(outputs, names);
  return found != outputs.end() ? *found : outputs.front();
}

}  // namespace

GenerationLoop::GenerationLoop(const OrtLibrary& ort, std::vector<Model> models, GenerationJob job)
    : ort_(ort),
      models_(std::move(models)),
      job_(std::move(job)),
      config_(read_model_config(job_.model)),
      inputs_(models_.size()) {
  for (const auto& [name, size] : job_.inputs.dims) config_.dims[name] = size;
  study_models();
  std::vector<DecoderInput> of_decoders;
  for (const std::vector<DecoderInput>& own : inputs_)
    std::ranges::copy(own, std::back_inserter(of_decoders));
  const auto of_encoder =
      job_.encoder == kNone
          ? std::vector<InputDeclaration>()
          : declared_inputs(models_[job_.encoder].session->ort_session(), models_[job_.encoder].graph);
  prompt_ = plan_prompt({job_.model, job_.inputs, job_.prompt_tokens, job_.new_tokens, find_vocabulary()},
                        of_encoder, of_decoders, config_);
  generation_ = {job_.model, prompt_.length, std::vector<int64_t>(prompt_.new_tokens)};

  const auto first_tokens = static_cast<uint32_t>(prompt_.tokens.size());
  if (job_.encoder != kNone) steps_.push_back({{Phase::kEncode, 0}, job_.encoder, prompt_.length, true});
  add_steps(first_tokens, prompt_.new_tokens, true);
  if (prompt_.new_tokens > 1 && first_tokens > std::max(prompt_.new_tokens / 2, 2 * kShortSteps))
    add_steps(1, 1 + kShortSteps, false);
}

void GenerationLoop::study_models() {
  std::vector<std::string> outputs;
  for (const Model& model : models_)
    std::ranges::copy(model.session->output_names(), std::back_inserter(outputs));
  logits_name_ =
      output_among(*models_[job_.decode].session, {config_.genai ? config_.genai->logits : "logits"});
  if (job_.encoder != kNone)
    encoded_name_ = output_among(*models_[job_.encoder].session,
                                 {"last_hidden_state", "hidden_states", "encoder_hidden_states"});
  if (job_.embedder != kNone)
    embeddings_name_ = output_among(*models_[job_.embedder].session, {"inputs_embeds"});
  for (uint32_t model = 0; model < models_.size(); ++model) {
    if (model == job_.encoder) continue;
    inputs_[model] = study_decoder(
        declared_inputs(models_[model].session->ort_session(), models_[model].graph), outputs, config_);
    for (DecoderInput& input : inputs_[model]) {
      if (input.feed == Feed::kEncoded) input.source = encoded_name_;
      if (input.feed == Feed::kEmbeddings) input.source = embeddings_name_;
      if (input.feed < Feed::kEmbeddings) continue;
      if (input.source.empty())
        fail("the decoder takes {}, but there is no {} beside it.", input.name,
             input.feed == Feed::kEncoded ? "encoder_model.onnx" : "embed_tokens.onnx");
      carried_names_.insert(input.source);
      // A merged decoder gives dummies for these in its later steps.
      if (input.feed == Feed::kEncoderCache) kept_from_prefill_.insert(input.source);
    }
  }
  if (std::ranges::count(inputs_[job_.decode], Feed::kCache, &DecoderInput::feed) == 0)
    fail(
        "{} has no cache to feed back: no input such as past_key_values.0.key has an output such as "
        "present.0.key. Put the rest of its export beside it, with any decoder_with_past_model.onnx or "
        "genai_config.json. Or export it "
        "with its past, as with Optimum's task text-generation-with-past. To run another kind of model, name "
        "its file alone.",
        job_.model);
}

int64_t GenerationLoop::find_vocabulary() const {
  const Model& decoder = models_[job_.decode];
  const std::vector<std::string>& names = decoder.session->output_names();
  const Ort::TypeInfo logits = decoder.session->ort_session().GetOutputTypeInfo(
      static_cast<size_t>(std::ranges::find(names, logits_name_) - names.begin()));
  const Dims shape =
      logits.GetONNXType() == ONNX_TYPE_TENSOR ? logits.GetTensorTypeAndShapeInfo().GetShape() : Dims();
  int64_t size = std::min(config_.vocabulary.value_or(INT64_MAX),
                          !shape.empty() && shape.back() > 0 ? shape.back() : INT64_MAX);
  for (const DecoderInput& input : inputs_[job_.decode]) {
    if (input.feed == Feed::kTokens && decoder.graph != nullptr)
      size = std::min(size, find_input_hints(*decoder.graph, input.name).table_rows.value_or(size));
  }
  return size == INT64_MAX ? 0 : size;
}

void GenerationLoop::add_steps(uint32_t first_tokens, uint32_t new_tokens, bool counts) {
  const uint32_t later = new_tokens - 1, timed = std::min(later, kStepsForNodes);
  std::set<uint32_t> for_nodes{0};
  for (uint32_t at = 0; at < timed; ++at) for_nodes.insert(1 + (2 * at + 1) * later / (2 * timed));
  for (uint32_t token = 0; token < new_tokens; ++token) {
    Step step{{Phase::kNone, counts ? token : kNone, token == 0 ? 0 : first_tokens + token - 1},
              job_.embedder,
              token == 0 ? first_tokens : 1,
              counts && for_nodes.contains(token)};
    if (job_.embedder != kNone) steps_.push_back(step);
    std::tie(step.phase, step.model) =
        token == 0 ? std::pair(Phase::kPrefill, job_.prefill) : std::pair(Phase::kDecode, job_.decode);
    steps_.push_back(step);
  }
}

std::string GenerationLoop::name_of(uint32_t step) const {
  const Step& own = steps_[step];
  const std::string name = own.phase == Phase::kEncode ? "the encoder's inputs"
                           : own.cache_length == 0     ? "a prompt of " + count_of(own.tokens_in, "token")
                                                       : "a cache of " + count_of(own.cache_length, "token");
  return own.phase == Phase::kNone ? "the embedding for " + name : name;
}

bool GenerationLoop::is_shared(const DecoderInput& input) const {
  return config_.genai && config_.genai->shares_cache && input.feed == Feed::kCache && input.token_axis;
}

void GenerationLoop::start_text(const Step& step) {
  text_.assign(prompt_.tokens.begin(), prompt_.tokens.begin() + step.tokens_in);
  for (const DecoderInput& input : inputs_[job_.prefill]) {
    const bool stays = carried_.contains(input.source) &&
                       (is_shared(input) || (input.feed == Feed::kEncoderCache && config_.genai));
    if (!input.is_cache() || stays) continue;
    InputSpec empty{
        .name = input.name, .type = input.type, .shape = input.empty_shape, .fill = {Fill::kRepeat, {0}}};
    if (is_shared(input))
      empty.shape[input.token_axis.value()] =
          static_cast<int64_t>(prompt_.tokens.size() + prompt_.new_tokens);
    Ort::Value value = is_shared(input) ? models_[job_.prefill].session->allocate_output(input.source, empty)
                                        : std::move(make_inputs(ort_, {empty}).values.front());
    if (is_shared(input) && value.GetTensorMemoryInfo().GetDeviceType() == OrtMemoryInfoDeviceType_CPU)
      std::memset(value.GetTensorMutableRawData(), 0,
                  static_cast<size_t>(element_type(input.type).bytes_for(element_count(empty.shape))));
    carried_.insert_or_assign(input.source, std::move(value));
  }
}

const Ort::Value& GenerationLoop::carried_for(const DecoderInput& input) const {
  if (!carried_.contains(input.source))
    fail("no earlier step gave {}, which the input {} takes.", input.source, input.name);
  return carried_.at(input.source);
}

InputSpec GenerationLoop::spec_for(const DecoderInput& input, const Step& step) const {
  const int64_t past = step.cache_length, total = past + step.tokens_in;
  const auto filled = [&](int64_t length, std::vector<double> numbers, Fill::Kind kind = Fill::kRepeat) {
    return InputSpec{.name = input.name,
                     .type = input.type,
                     .shape = input.shape_ending_in(length),
                     .fill = {kind, std::move(numbers)}};
  };
  switch (input.feed) {
    case Feed::kTokens:
      if (const Dims shape = input.shape_ending_in(step.tokens_in); element_count(shape) != step.tokens_in)
        fail(
            "the input {} has the fixed shape {}, so it cannot take {}. Export the model with a free length.",
            input.name, to_string(shape), count_of(step.tokens_in, "token"));
      return filled(step.tokens_in, {text_.begin() + past, text_.begin() + total});
    case Feed::kMask: return filled(total, {1});
    case Feed::kPositions: return filled(step.tokens_in, {static_cast<double>(past)}, Fill::kRamp);
    case Feed::kZeros: return filled(step.tokens_in, {0});
    case Feed::kIsLaterStep: return filled(1, {past > 0 ? 1.0 : 0.0});
    case Feed::kOne: return filled(1, {1});
    case Feed::kPastLength: return filled(1, {static_cast<double>(past)});
    case Feed::kTotalLength: return filled(1, {static_cast<double>(total)});
    case Feed::kEncoderMask: {
      const auto given = std::ranges::find_if(
          prompt_.of_encoder, [](const InputSpec& each) { return each.name.ends_with("attention_mask"); });
      if (given == prompt_.of_encoder.end())
        return filled(carried_.contains(encoded_name_)
                          ? describe_tensor(carried_.at(encoded_name_)).shape.at(1)
                          : prompt_.length,
                      {1});
      InputSpec mask = *given;
      std::tie(mask.name, mask.type) = std::tie(input.name, input.type);
      return mask;
    }
    default: return *std::ranges::find(prompt_.others, input.name, &InputSpec::name);
  }
}

InferenceSession& GenerationLoop::feed(uint32_t step) {
  if (next_ > 0) carry_outputs();
  next_ = step + 1;
  has_read_token_ = false;
  const Step& own = steps_[step];
  if (own.cache_length == 0 && own.model == (job_.embedder != kNone ? job_.embedder : job_.prefill))
    start_text(own);
  std::vector<InputSpec> specs = own.phase == Phase::kEncode ? prompt_.of_encoder : std::vector<InputSpec>();
  for (const DecoderInput& input : inputs_[own.model]) {
    if (input.feed < Feed::kEmbeddings) specs.push_back(spec_for(input, own));
  }
  const auto inputs = std::make_shared<Inputs>(make_inputs(ort_, specs));
  inputs->carried_outputs = &carried_names_;
  for (const DecoderInput& input : inputs_[own.model]) {
    if (input.feed < Feed::kEmbeddings) continue;
    if (is_shared(input)) inputs->shared_outputs[input.source] = inputs->values.size();
    inputs->names.push_back(input.name);
    inputs->values.push_back(view_of(carried_for(input)));
    if (!own.times_nodes) continue;
    InputSpec& like = specs.emplace_back(describe_tensor(inputs->values.back()));
    std::tie(like.name, like.fill) = std::pair(input.name, Fill{Fill::kRandom, {-1, 1}});
  }
  if (own.times_nodes) plans_.try_emplace(step, InputPlan{name_of(step), std::move(specs)});
  last_session().feed(inputs);
  return last_session();
}

InferenceSession& GenerationLoop::prepare(uint32_t step, size_t /*caller*/) {
  if (step + 1 == next_) {
    last_session().held_outputs().clear();
    return last_session();
  }
  for (uint32_t between = step < next_ ? 0 : next_; between < step; ++between) feed(between).run();
  return feed(step);
}

void GenerationLoop::read_token() {
  const Step& step = steps_[next_ - 1];
  const std::vector<std::string>& names = last_session().output_names();
  if (step.phase < Phase::kPrefill || std::exchange(has_read_token_, true)) return;
  const auto logits = std::ranges::find(names, logits_name_);
  logits_ = last_row(last_session().held_outputs().at(
      logits != names.end() ? static_cast<size_t>(logits - names.begin()) : 0));
  const int64_t id = most_likely(logits_);
  text_.push_back(static_cast<double>(id));
  if (step.token != kNone) generation_.token_ids[step.token] = id;
}

void GenerationLoop::carry_outputs() {
  read_token();
  const Step& step = steps_[next_ - 1];
  std::vector<Ort::Value> outputs = std::exchange(last_session().held_outputs(), {});
  for (size_t at = 0; const std::string& name : last_session().output_names()) {
    Ort::Value& value = outputs[at++];
    const bool is_dummy = step.phase == Phase::kDecode && kept_from_prefill_.contains(name);
    const bool is_in_place =
        value == nullptr ||
        (carried_.contains(name) &&
         value.GetTensorMutableRawData() == carried_.at(name).GetTensorMutableRawData() && config_.genai);
    if (carried_names_.contains(name) && !is_dummy && !is_in_place)
      carried_.insert_or_assign(name, std::move(value));
  }
}

Generated GenerationLoop::describe() {
  read_token();
  Generated generated{.for_nodes = std::vector<StepsForNodes>(models_.size())};
  for (uint32_t at = 0; const Step& step : steps_) {
    generated.steps.push_back(
        {.name = name_of(at++), .shapes = {{step.tokens_in}, {step.cache_length}}, .step = step});
    generated.session_of_step.push_back(step.model);
  }
  for (const InputSpec& input : prompt_.shown) {
    generated.inputs.push_back(summarize(input));
    std::ranges::copy(input.files, std::back_inserter(generated.files_read));
  }
  for (uint32_t model = 0; StepsForNodes& own : generated.for_nodes) {
    std::vector<InputPlan> plans;
    for (const auto& [step, plan] : plans_ | std::views::reverse) {
      if (steps_[step].model != model) continue;
      own.samples.push_back(plans.emplace_back(plan).name);
      own.later_tokens += steps_[step].token > 0 ? 1 : 0;
    }
    own.input_plans = encode_plans(plans);
    for (const DecoderInput& input : inputs_[model++]) {
      if (input.is_cache()) own.shared_buffers[input.name] = is_shared(input) ? input.source : "";
    }
  }
  // The last step that timed nodes shows the encoder's caches, if it is one of a later token.
  const std::vector<InputSpec>& last = plans_.rbegin()->second.inputs;
  for (const DecoderInput& input : inputs_[job_.decode]) {
    const auto seen = std::ranges::find(last, input.name, &InputSpec::name);
    if (!input.is_cache()) continue;
    const bool grows = input.feed == Feed::kCache && input.token_axis;
    Dims shape = grows || seen == last.end() ? input.empty_shape : seen->shape;
    if (grows) shape[input.token_axis.value()] = 1;
    (grows ? generated.generation.cache_bytes_per_token : generated.generation.cache_bytes) +=
        static_cast<uint64_t>(element_type(input.type).bytes_for(element_count(shape)));
    generated.generation.shares_cache |= is_shared(input);
  }
  Generation& generation = generated.generation;
  std::tie(generation.model, generation.prompt_tokens, generation.token_ids) =
      std::tie(generation_.model, generation_.prompt_tokens, generation_.token_ids);
  generation.cache_bytes +=
      generation.cache_bytes_per_token * (prompt_.tokens.size() + prompt_.new_tokens - 1);
  return generated;
}

std::vector<NamedTensors> GenerationLoop::outputs_for(uint32_t token) {
  const auto step = std::ranges::find_if(
      steps_, [&](const Step& each) { return each.token == token && each.phase >= Phase::kPrefill; });
  prepare(static_cast<uint32_t>(step - steps_.begin()), 0).run();
  read_token();
  const InputSpec id{.type = onnx::TensorProto::INT64, .shape = {1}, .fill = {Fill::kRepeat, {text_.back()}}};
  return {{"logits", {logits_}}, {"tokens", generate(id)}};
}

void GenerationLoop::follow(const std::vector<NamedTensors>& outputs) {
  const HostTensor& id = outputs.back().tensors.front();
  text_.back() =
      std::min(element_type(id.type).read(id.bytes.data(), 0), static_cast<double>(logits_.size() - 1));
}

}  // namespace ortprof
