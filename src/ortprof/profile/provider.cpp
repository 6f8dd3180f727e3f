#include "ortprof/profile/provider.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/text.hpp"

namespace ortprof {
namespace {

constexpr std::string_view kSuffix = "ExecutionProvider";

/// Devices first. Those after the CPU are not reliably faster than it.
constexpr auto kKnown = std::to_array<std::string_view>(
    {"Tensorrt", "NvTensorRTRTX", "CUDA", "MIGraphX", "ROCM", "QNN", "VitisAI", "OpenVINO", "Dml", "CoreML",
     "WebGpu", "CPU", "Dnnl", "Xnnpack", "SNPE", "Azure"});

std::string key_of(std::string_view provider) {
  return std::string(without_suffix(lowercase(provider), lowercase(kSuffix)));
}

}  // namespace

std::string short_provider_name(std::string_view provider) {
  return std::string(without_suffix(provider, kSuffix));
}

bool same_provider(std::string_view a, std::string_view b) { return key_of(a) == key_of(b); }

size_t provider_rank(std::string_view provider) {
  const auto* known =
      std::ranges::find_if(kKnown, [&](std::string_view name) { return same_provider(name, provider); });
  return static_cast<size_t>(known - kKnown.begin());
}

std::string full_provider_name(std::string_view provider) {
  const size_t rank = provider_rank(provider);
  return rank < kKnown.size() ? std::string(kKnown[rank]).append(kSuffix) : std::string(provider);
}

std::string to_string(const ProviderRequest& provider) {
  std::string text = provider.name;
  for (char separator = ':'; const auto& [key, value] : provider.options)
    text += std::exchange(separator, ',') + key + "=" + value;
  return text;
}

ProviderRequest parse_provider(std::string_view text) {
  const size_t colon = text.find(':');
  ProviderRequest request{std::string(text.substr(0, colon)), {}};
  if (colon == text.npos) return request;
  std::string* value = nullptr;
  for (const std::string& part : split(text.substr(colon + 1), ',')) {
    if (const size_t equals = part.find('='); equals != part.npos && equals > 0) {
      value = &(request.options[part.substr(0, equals)] = part.substr(equals + 1));
    } else if (value != nullptr) {
      *value += "," + part;  // a value may be a list, as in device_type=AUTO:GPU,CPU
    } else {
      fail<UsageError>("--provider {}: write its options as NAME:key=value,key=value.", text);
    }
  }
  return request;
}

}  // namespace ortprof
