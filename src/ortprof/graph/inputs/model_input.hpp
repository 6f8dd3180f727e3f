#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ortprof/graph/inputs/input_hints.hpp"
#include "ortprof/graph/inputs/input_spec.hpp"

namespace ortprof {

/// What an input is for, as far as its name and the graph tell.
enum class Purpose : uint8_t {
  kData,
  kImage,
  kAudio,
  kIndex,
  kSegments,
  kPositions,
  kMask,
  kLengths,
  kSampleRate,
  kCache,
  kState,
  kSetting,
};

/// All that is known of one input before any guess.
struct ModelInput : InputDeclaration {
  InputHints hints;
  Purpose purpose = Purpose::kData;
  std::optional<Dims> given_shape;
  std::vector<std::string> files;
  std::string array;

  /// Whether its name has one of these words. "pastKey_0" has "past", "key" and "0".
  bool named(std::initializer_list<std::string_view> words) const;
  size_t rank() const;
};

/// `graph` is null for a model in ORT's own format.
std::vector<ModelInput> study_inputs(const std::vector<InputDeclaration>& declared, const GraphIndex* graph);

bool has_word(std::string_view name, std::initializer_list<std::string_view> words);

/// Splits "NAME=REST" after the name of an input, which may hold "=" itself, or else at the first "=". With
/// no "=", the name is empty.
std::pair<std::string, std::string> split_after_input(const std::string& text,
                                                      const std::vector<ModelInput>& inputs);

/// The input with this name or, for an empty name, the only one. `flag` is for the message.
const ModelInput& find_input(const std::vector<ModelInput>& inputs, const std::string& name,
                             std::string_view flag);

}  // namespace ortprof
