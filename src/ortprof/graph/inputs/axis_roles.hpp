#pragma once

#include "ortprof/graph/inputs/model_input.hpp"

namespace ortprof {

/// What an axis counts. `kTotal` is the cached tokens and the new ones together.
enum class Role : uint8_t { kBatch, kLength, kPast, kTotal, kChannels, kSide, kDepth, kSamples, kOther };

Role role_of(const ModelInput& input, const std::vector<Axis>& axes, size_t position, bool has_cache);

/// Exporters write "unk__12", "?" or "None" for a size that has no name.
bool is_real_name(const std::string& symbol);

}  // namespace ortprof
