#include "ortprof/graph/generation/decoder_inputs.hpp"

#include <algorithm>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/graph/inputs/model_input.hpp"

namespace ortprof {
namespace {

constexpr auto kFeeds = std::to_array<std::pair<std::string_view, Feed>>({
    {"input_ids", Feed::kTokens},
    {"inputs_embeds", Feed::kEmbeddings},
    {"attention_mask", Feed::kMask},
    {"position_ids", Feed::kPositions},
    {"cache_position", Feed::kPositions},
    {"token_type_ids", Feed::kZeros},
    {"use_cache_branch", Feed::kIsLaterStep},
    {"num_logits_to_keep", Feed::kOne},
    {"logits_to_keep", Feed::kOne},
    {"past_sequence_length", Feed::kPastLength},
    {"total_sequence_length", Feed::kTotalLength},
    {"current_sequence_length", Feed::kTotalLength},
    {"encoder_hidden_states", Feed::kEncoded},
    {"encoder_attention_mask", Feed::kEncoderMask},
});

void size_cache(DecoderInput& cache, const ModelConfig& config) {
  const std::vector<Axis> axes = cache.axes.value_or(std::vector<Axis>());
  if (axes.empty() || cache.container != Container::kTensor)
    fail("the cache {} is no tensor of a known rank.", cache.name);
  const size_t batch_axis = axes.size() == 5 ? 1 : 0;  // after key and value
  const auto counts_tokens = [](const Axis& axis) {
    return axis.size < 0 && has_word(axis.symbol, {"past", "seq", "sequence", "len", "length", "tokens"});
  };
  if (const auto named = std::ranges::find_if(axes, counts_tokens); named != axes.end()) {
    cache.token_axis = static_cast<size_t>(named - axes.begin());
  } else if (axes.size() > 2 && axes.end()[-2].size < 0 && !config.dims.contains(axes.end()[-2].symbol)) {
    cache.token_axis = axes.size() - 2;
  }
  for (size_t at = 0; const auto& [size, symbol, denotation] : axes) {
    const std::optional<int64_t> known = size >= 0                                 ? size
                                         : at == cache.token_axis                  ? 0
                                         : config.dims.contains(symbol)            ? config.dims.at(symbol)
                                         : has_word(symbol, {"heads"})             ? config.cache_heads
                                         : at == batch_axis                        ? 1
                                         : at == batch_axis + 1 && axes.size() > 3 ? config.cache_heads
                                                                                   : config.head_size;
    if (!known)
      fail(
          "axis {} of the cache {} is free, and no config.json beside the model gives its size. Set it with "
          "--dim {}=N.",
          at, cache.name, symbol.empty() ? "NAME" : symbol);
    cache.empty_shape.push_back(*known);
    ++at;
  }
}

}  // namespace

Dims DecoderInput::shape_ending_in(int64_t size) const {
  Dims shape;
  for (const Axis& axis : axes.value_or(std::vector<Axis>(2))) shape.push_back(axis.size);
  if (!shape.empty() && shape.back() < 0) shape.back() = size;
  std::ranges::replace_if(shape, [](int64_t own) { return own < 0; }, 1);
  return shape;
}

std::string find_present(const std::string& input, std::span<const std::string> outputs) {
  for (const char* past : {"past_key_values", "past"}) {
    if (std::string name = replace_all(input, past, "present");
        name != input && std::ranges::count(outputs, name) > 0)
      return name;
  }
  return "";
}

std::vector<DecoderInput> study_decoder(std::vector<InputDeclaration> declared,
                                        std::span<const std::string> outputs, const ModelConfig& config) {
  const GenaiConfig genai = config.genai.value_or(GenaiConfig());
  std::vector<DecoderInput> inputs;
  for (InputDeclaration& declaration : declared) {
    DecoderInput& input = inputs.emplace_back(std::move(declaration));
    const std::string usual =
        genai.usual_names.contains(input.name) ? genai.usual_names.at(input.name) : input.name;
    const auto* known = std::ranges::find_if(kFeeds, [&](const auto& entry) {
      return usual == entry.first || usual == "decoder_" + std::string(entry.first);
    });
    if (known != kFeeds.end()) input.feed = known->second;
    if (input.feed == Feed::kMask && input.shape_ending_in(1).size() != 2) input.feed = Feed::kUnknown;
    const auto configured = genai.cache_names.find(input.name);
    input.source =
        configured != genai.cache_names.end() && std::ranges::count(outputs, configured->second) > 0
            ? configured->second
            : find_present(input.name, outputs);
    if (known != kFeeds.end() || input.source.empty()) continue;
    input.feed = has_word(input.name, {"encoder", "cross"}) ? Feed::kEncoderCache : Feed::kCache;
    size_cache(input, config);
  }
  return inputs;
}

}  // namespace ortprof
