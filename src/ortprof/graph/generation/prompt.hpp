#pragma once

#include "ortprof/graph/generation/decoder_inputs.hpp"
#include "ortprof/profile/input_request.hpp"

namespace ortprof {

/// What a generation starts from.
struct Prompt {
  std::vector<InputSpec> of_encoder;
  std::vector<double> tokens;     ///< that the decoder starts with
  std::vector<InputSpec> others;  ///< that the user gave the decoder, for every step
  std::vector<InputSpec> shown;   ///< all that the user may set
  uint32_t length = 0;            ///< of the text: the encoder's, if that reads tokens
  uint32_t new_tokens = 0;
};

struct PromptRequest {
  Path model;
  InputRequest inputs;
  uint32_t length = 0, new_tokens = 0;  ///< 0 for a default that the model has room for
  int64_t vocabulary = 0;               ///< 0 if it is not known
};

/// Fails for an input that neither the loop nor the user feeds, and for a length past the model's limit.
Prompt plan_prompt(const PromptRequest& request, const std::vector<InputDeclaration>& of_encoder,
                   const std::vector<DecoderInput>& of_decoders, const ModelConfig& config);

}  // namespace ortprof
