#pragma once

#include <span>

#include "ortprof/graph/inputs/input_spec.hpp"
#include "ortprof/profile/model_config.hpp"

namespace ortprof {

/// What a generation loop gives an input of a decoder.
enum class Feed : uint8_t {
  kUnknown,
  kTokens,
  kMask,
  kPositions,
  kZeros,
  kIsLaterStep,
  kOne,
  kPastLength,
  kTotalLength,
  kEncoderMask,
  // These come from an output.
  kEmbeddings,
  kEncoded,
  kCache,
  kEncoderCache,
};

struct DecoderInput : InputDeclaration {
  Feed feed = Feed::kUnknown;
  std::string source;                ///< the output, of a cache
  Dims empty_shape;                  ///< of a cache, before the first step
  std::optional<size_t> token_axis;  ///< of a cache, unless it is a state of fixed size

  bool is_cache() const { return feed >= Feed::kCache; }
  /// With a batch of one, and that size for a free last axis.
  Dims shape_ending_in(int64_t size) const;
};

/// The one of `outputs` that feeds this input in the next step, or "".
std::string find_present(const std::string& input, std::span<const std::string> outputs);

/// `outputs` are those of all of the generation's models. Fails if the size of a cache is unknown.
std::vector<DecoderInput> study_decoder(std::vector<InputDeclaration> declared,
                                        std::span<const std::string> outputs, const ModelConfig& config);

}  // namespace ortprof
