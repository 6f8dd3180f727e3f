#pragma once

#include <string>
#include <vector>

#include "ortprof/worker/ort.hpp"

namespace ortprof {

/// Adds one --provider to `options`, or fails with the reason.
void append_provider(OrtLibrary& ort, Ort::SessionOptions& options, const ProviderRequest& request);

/// Appending a provider finds its library. Only a session touches its device, which can take seconds.
enum class ProviderCheck : uint8_t { kAppend, kSession };

/// Those of `requested` that pass the check, with "auto" replaced by the best that does, and with CUDA after
/// TensorRT. Fails if none passes. A note names each that is left out.
std::vector<ProviderRequest> settle_providers(OrtLibrary& ort, const std::vector<ProviderRequest>& requested,
                                              ProviderCheck check, std::vector<Note>& notes);

/// ORT's names for settled providers, with the CPU's last.
std::vector<std::string> provider_names(const OrtLibrary& ort, const std::vector<ProviderRequest>& settled);

RuntimeDetails describe_runtime(OrtLibrary& ort);

}  // namespace ortprof
