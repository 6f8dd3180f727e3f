#pragma once

#include <map>
#include <string>
#include <string_view>

namespace ortprof {

inline constexpr std::string_view kCpuProvider = "CPUExecutionProvider";

/// "CUDA" for "CUDAExecutionProvider".
std::string short_provider_name(std::string_view provider);

/// Whether two spellings, such as "cuda" and "CUDAExecutionProvider", name one provider.
bool same_provider(std::string_view a, std::string_view b);

/// One --provider.
struct ProviderRequest {
  std::string name;  ///< ORT's full name for a known provider, else as typed
  std::map<std::string, std::string> options;
};
ProviderRequest parse_provider(std::string_view text);

/// Lower for a provider that is usually faster.
size_t provider_rank(std::string_view provider);

}  // namespace ortprof
