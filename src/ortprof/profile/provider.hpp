#pragma once

#include <map>
#include <string>
#include <string_view>

#include "ortprof/profile/settings.hpp"

namespace ortprof {

inline constexpr std::string_view kCpuProvider = "CPUExecutionProvider";

/// "CUDA" for "CUDAExecutionProvider".
std::string short_provider_name(std::string_view provider);

/// Whether two spellings, such as "cuda" and "CUDAExecutionProvider", name one provider.
bool same_provider(std::string_view a, std::string_view b);

/// ORT's own name for a provider that ortprof knows. Any other stays as it is.
std::string full_provider_name(std::string_view provider);

/// "NAME:key=value,key=value", as a flag and format version 1 spell it.
std::string to_string(const ProviderRequest& provider);
ProviderRequest parse_provider(std::string_view text);

/// Lower for a provider that is usually faster.
size_t provider_rank(std::string_view provider);

}  // namespace ortprof
