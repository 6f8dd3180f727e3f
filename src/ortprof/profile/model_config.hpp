#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ortprof/profile/settings.hpp"

namespace ortprof {

/// What genai_config.json says of how to run its model.
struct GenaiConfig {
  std::string decoder, encoder, embedder;  ///< files; the last two may be empty
  bool shares_cache = false;
  SessionSettings settings;
  std::map<std::string, std::string> usual_names;  ///< for the names that the decoder gives its inputs
  std::map<std::string, std::string> cache_names;  ///< for an input, the output that feeds it
  std::string logits;
};

/// What the config files beside a model say. Any of it may be missing.
struct ModelConfig {
  bool may_generate = true;
  std::optional<int64_t> vocabulary, start_token;
  std::optional<int64_t> positions, encoder_positions;  ///< the most tokens
  std::optional<int64_t> head_size, cache_heads;
  std::optional<int64_t> frames;        ///< of a spectrogram
  std::map<std::string, int64_t> dims;  ///< by the names that exporters give free dimensions
  std::optional<GenaiConfig> genai;
};

inline constexpr std::array kConfigFiles{"config.json", "preprocessor_config.json", "genai_config.json"};
/// Where those lie, for a model's folder or file.
Path config_folder_of(const Path& place);

/// `place` is a model's folder or file. Fails if a config file is damaged.
ModelConfig read_model_config(const Path& place);

}  // namespace ortprof
