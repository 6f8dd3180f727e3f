#include "ortprof/graph/inputs/model_input.hpp"

#include <onnx/inliner/inliner.h>

#include <algorithm>
#include <cctype>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/graph/tensors/element_type.hpp"

namespace ortprof {
namespace {

bool holds_whole_numbers(const ModelInput& input) {
  const ElementType& type = element_type(input.type);
  return type.is_integer() || type.family == ElementType::kBool;
}

bool is_cache(const ModelInput& input) {
  if (input.rank() < 3 || input.named({"encoder", "cross"})) return false;
  return input.hints.cache_axis || input.named({"past", "cache", "kv"});
}

Purpose purpose_of_integers(const ModelInput& input) {
  const InputHints& hints = input.hints;
  if (input.named({"position", "positions", "pos"})) return Purpose::kPositions;
  if (input.named({"segment", "segments"}) || (input.named({"token"}) && input.named({"type"})))
    return Purpose::kSegments;
  if (hints.is_index) return Purpose::kIndex;
  if (input.named({"sr", "rate", "samplerate"})) return Purpose::kSampleRate;
  if (input.rank() <= 2 &&
      (hints.is_lengths || input.named({"len", "lens", "length", "lengths", "seqlen", "seqlens"})))
    return Purpose::kLengths;
  if (input.named({"ids", "tokens", "token", "phonemes", "text"})) return Purpose::kIndex;
  if (element_type(input.type).bits <= 16 && element_type(input.type).is_integer() && input.rank() >= 1) {
    return input.rank() >= 3 ? Purpose::kImage : Purpose::kData;
  }
  return input.rank() == 2 ? Purpose::kMask : Purpose::kSetting;
}

Purpose purpose_of(const ModelInput& input, bool model_takes_sound) {
  if (input.named({"mask", "masks"})) return Purpose::kMask;
  if (is_cache(input) && element_type(input.type).bits != 64) return Purpose::kCache;
  if (holds_whole_numbers(input) || input.hints.is_index) return purpose_of_integers(input);
  if (input.hints.is_recurrent_state || (input.rank() == 3 && input.named({"state", "h", "c", "h0", "c0"})))
    return Purpose::kState;
  const bool sounds = model_takes_sound ||
                      input.named({"audio", "wav", "wave", "waveform", "speech", "pcm", "signal"}) ||
                      input.name == "input_values";
  if (sounds && input.rank() >= 1 && input.rank() <= 2) return Purpose::kAudio;
  const bool pictures = input.named({"image", "images", "img", "pixel", "pixels"});
  if (input.rank() >= 4 ? input.hints.is_convolved || input.hints.is_rescaled_image || pictures ||
                              !input.named({"key", "value", "query", "q", "k", "v"})
                        : input.rank() == 3 && pictures) {
    return Purpose::kImage;
  }
  const bool is_knob =
      input.rank() <= 1 && input.named({"speed", "scale", "scales", "temperature", "penalty", "factor"});
  return is_knob || input.rank() == 0 ? Purpose::kSetting : Purpose::kData;
}

}  // namespace

bool has_word(std::string_view name, std::initializer_list<std::string_view> words) {
  std::string spaced;
  for (unsigned char previous = 0; const char byte : name) {
    const auto letter = static_cast<unsigned char>(byte);
    if (std::isupper(letter) != 0 && std::islower(previous) != 0) spaced += ' ';
    spaced += std::isalnum(letter) != 0 ? static_cast<char>(std::tolower(letter)) : ' ';
    previous = letter;
  }
  return std::ranges::any_of(split(spaced, ' '),
                             [&](const std::string& word) { return is_one_of(word, words); });
}

bool ModelInput::named(std::initializer_list<std::string_view> words) const { return has_word(name, words); }

size_t ModelInput::rank() const { return axes ? axes->size() : hints.rank.value_or(2); }

std::vector<ModelInput> study_inputs(const std::vector<InputDeclaration>& declared, const GraphIndex* graph) {
  onnx::ModelProto inlined;
  std::optional<GraphIndex> inlined_graph;
  if (graph != nullptr && graph->model.functions_size() > 0) {
    onnx::inliner::InlineLocalFunctions(inlined = graph->model);
    graph = &inlined_graph.emplace(inlined);
  }
  std::vector<ModelInput> inputs;
  inputs.reserve(declared.size());
  for (const InputDeclaration& declaration : declared) {
    inputs.push_back(
        {declaration, graph != nullptr ? find_input_hints(*graph, declaration.name) : InputHints()});
  }
  const bool takes_sound = std::ranges::any_of(
      inputs, [](const ModelInput& input) { return purpose_of(input, false) == Purpose::kSampleRate; });
  for (ModelInput& input : inputs) input.purpose = purpose_of(input, takes_sound);
  return inputs;
}

std::pair<std::string, std::string> split_after_input(const std::string& text,
                                                      const std::vector<ModelInput>& inputs) {
  size_t equals = text.find('=');
  if (equals == text.npos) return {"", text};
  for (const ModelInput& input : inputs) {
    if (input.name.size() > equals && text.starts_with(input.name + "=")) equals = input.name.size();
  }
  return {text.substr(0, equals), text.substr(equals + 1)};
}

const ModelInput& find_input(const std::vector<ModelInput>& inputs, const std::string& name,
                             std::string_view flag) {
  if (name.empty() && inputs.size() == 1) return inputs.front();
  const auto found = std::ranges::find(inputs, name, &ModelInput::name);
  if (found != inputs.end()) return *found;
  std::vector<std::string> names(inputs.size());
  std::ranges::transform(inputs, names.begin(), &ModelInput::name);
  if (name.empty())
    fail("{0}: say which input is meant, as in {0} INPUT=... The inputs are {1}.", flag, list_of(names, 12));
  fail("{}: the model has no input named {}. {}", flag, name, suggest(name, names));
}

}  // namespace ortprof
