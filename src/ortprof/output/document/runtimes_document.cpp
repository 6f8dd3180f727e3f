#include <fmt/format.h>

#include <algorithm>

#include "ortprof/base/text.hpp"
#include "ortprof/output/document/documents.hpp"
#include "ortprof/profile/provider.hpp"

namespace ortprof {

Document to_document(const RuntimeList& list) {
  Document document{count_of(list.entries.size(), "ONNX Runtime build"), {}};
  for (const auto& [details, origin, failure] : list.entries) {
    const bool is_default = document.blocks.empty() && list.has_default;
    Facts facts{
        {"Version",
         (failure.empty() ? details.runtime.version : "unknown") + (is_default ? " (the default)" : ""),
         Tone::kStrong},
        {"Library", details.runtime.path},
        {"Found in", origin}};
    std::vector<std::string> providers;
    for (const std::string& provider : details.runtime.providers) {
      if (!details.unloadable.contains(provider)) providers.push_back(short_provider_name(provider));
    }
    facts.push_back(failure.empty() ? Fact{"Providers", list_of(providers, SIZE_MAX)}
                                    : Fact{"Fails", failure, Tone::kBad});
    for (const auto& [provider, reason] : details.unloadable)
      facts.push_back(
          {"", fmt::format("{} does not load. {}", short_provider_name(provider), reason), Tone::kBad});
    std::map<std::string, int> numbers;
    for (const Device& device : details.devices) {
      const char* label = numbers.empty() ? "Devices" : "";
      facts.push_back({label, fmt::format("{} device {}: {} {}", short_provider_name(device.provider),
                                          numbers[device.provider]++, device.vendor, device.kind)});
    }
    document.blocks.emplace_back(std::move(facts));
  }
  return document;
}

}  // namespace ortprof
