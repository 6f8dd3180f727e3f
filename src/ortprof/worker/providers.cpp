#include "ortprof/worker/providers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <unordered_map>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/profile/provider.hpp"

namespace ortprof {
namespace {

using Options = std::unordered_map<std::string, std::string>;

std::string full_name(const OrtLibrary& ort, const std::string& name) {
  std::vector<std::string> offered = ort.providers();
  const auto found = std::ranges::find_if(
      offered, [&](const std::string& provider) { return same_provider(provider, name); });
  if (found != offered.end()) return *found;
  std::ranges::transform(offered, offered.begin(), short_provider_name);
  if (ort.has_plugins())
    fail("no plugin finds a device for it here. {}", suggest(short_provider_name(name), offered));
  fail("ONNX Runtime {} at {} was built without it. {} Name a build that has it with --runtime.",
       ort.runtime.version, ort.runtime.path, suggest(short_provider_name(name), offered));
}

/// For the providers whose options are an object with functions of its own.
template <typename Settings>
void append_with_object(Ort::SessionOptions& session, const Options& options,
                        OrtStatus* (*create)(Settings**), auto update, auto append, auto release) {
  std::vector<const char*> keys;
  std::vector<const char*> values;
  for (const auto& [key, value] : options) {
    keys.push_back(key.c_str());
    values.push_back(value.c_str());
  }
  Settings* created = nullptr;
  Ort::ThrowOnError(create(&created));
  const std::unique_ptr<Settings, decltype(release)> settings(created, release);
  Ort::ThrowOnError(update(settings.get(), keys.data(), values.data(), keys.size()));
  Ort::ThrowOnError(append(session, settings.get()));
}

void append_plugin(OrtLibrary& ort, Ort::SessionOptions& session, const std::string& name, Options options) {
  std::vector<Ort::ConstEpDevice> devices = ort.devices();
  std::erase_if(devices, [&](const Ort::ConstEpDevice& device) { return name != device.EpName(); });
  const auto chosen = options.extract("device");
  const size_t index = chosen.empty() ? 0 : parse_number<size_t>(chosen.mapped()).value_or(SIZE_MAX);
  if (index >= devices.size()) fail("it has {}, numbered from 0.", count_of(devices.size(), "device"));
  session.AppendExecutionProvider_V2(ort.env, {devices[index]}, options);
}

void append_built_in(const OrtLibrary& ort, Ort::SessionOptions& session, const std::string& name,
                     const Options& options) {
  const OrtApi& api = Ort::GetApi();
  const auto is = [&](std::string_view provider) { return same_provider(name, provider); };
  if (is("CUDA")) {
    append_with_object(session, options, api.CreateCUDAProviderOptions, api.UpdateCUDAProviderOptions,
                       api.SessionOptionsAppendExecutionProvider_CUDA_V2, api.ReleaseCUDAProviderOptions);
  } else if (is("Tensorrt")) {
    append_with_object(session, options, api.CreateTensorRTProviderOptions, api.UpdateTensorRTProviderOptions,
                       api.SessionOptionsAppendExecutionProvider_TensorRT_V2,
                       api.ReleaseTensorRTProviderOptions);
  } else if (is("ROCM")) {
    append_with_object(session, options, api.CreateROCMProviderOptions, api.UpdateROCMProviderOptions,
                       api.SessionOptionsAppendExecutionProvider_ROCM, api.ReleaseROCMProviderOptions);
  } else if (is("Dnnl")) {
    append_with_object(session, options, api.CreateDnnlProviderOptions, api.UpdateDnnlProviderOptions,
                       api.SessionOptionsAppendExecutionProvider_Dnnl, api.ReleaseDnnlProviderOptions);
  } else if (is("OpenVINO")) {
    ort.require(17, "OpenVINO");
    session.AppendExecutionProvider_OpenVINO_V2(options);
  } else {
    // Older releases know only these short names.
    constexpr auto kSpellings =
        std::to_array<std::string_view>({"XNNPACK", "WebGPU", "DML", "AZURE", "NvTensorRtRtx"});
    const auto* spelling = std::ranges::find_if(kSpellings, is);
    session.AppendExecutionProvider(
        spelling != kSpellings.end() ? std::string(*spelling) : short_provider_name(name), options);
  }
}

/// Empty if it loads.
std::string why_unloadable(OrtLibrary& ort, const ProviderRequest& provider) {
  try {
    Ort::SessionOptions options;
    append_provider(ort, options, provider);
    return "";
  } catch (const UsageError&) {
    throw;
  } catch (const Error& error) {
    return error.what();
  }
}

std::string best_provider(OrtLibrary& ort) {
  std::vector<std::string> offered = ort.providers();
  std::ranges::stable_sort(offered, {}, provider_rank);
  return short_provider_name(*std::ranges::find_if(
      offered, [&](const std::string& name) { return why_unloadable(ort, {name}).empty(); }));
}

}  // namespace

void append_provider(OrtLibrary& ort, Ort::SessionOptions& options, const ProviderRequest& request) {
  const std::string name = full_name(ort, full_provider_name(request.name));
  if (name == kCpuProvider && !request.options.empty())
    fail("it takes no options. Use --threads, --no-arena or --config.");
  if (name == kCpuProvider) return;
  const Options settings(request.options.begin(), request.options.end());
  try {
    if (std::ranges::count(Ort::GetAvailableProviders(), name) > 0) {
      append_built_in(ort, options, name, settings);
    } else {
      append_plugin(ort, options, name, settings);
    }
  } catch (const Ort::Exception& error) {
    fail("ONNX Runtime says: {}", tidy_message(error));
  }
}

std::vector<ProviderRequest> settle_providers(OrtLibrary& ort, const std::vector<ProviderRequest>& requested,
                                              std::vector<Note>& notes) {
  std::vector<ProviderRequest> settled;
  std::vector<std::string> failures;
  for (ProviderRequest provider : requested) {
    if (lowercase(provider.name) == "auto") {
      provider.name = best_provider(ort);
      notes.push_back({NoteCode::kProviderChosen,
                       fmt::format("--provider auto chose {}, the best that loads here.", provider.name)});
    }
    const std::string name = full_provider_name(provider.name);
    if (const std::string reason = why_unloadable(ort, provider); !reason.empty()) {
      failures.push_back(fmt::format("provider {} cannot load: {}", short_provider_name(name), reason));
      continue;
    }
    settled.push_back(provider);
    if (name == kCpuProvider) break;  // it takes every node that is left
  }
  if (settled.empty() && !failures.empty()) fail("{}", list_of(failures));
  for (const std::string& failure : failures) {
    notes.push_back({NoteCode::kProviderUnavailable,
                     fmt::format("Ran on {} instead, as {}", provider_names(ort, settled).front(), failure)});
  }
  return settled;
}

std::vector<std::string> provider_names(const OrtLibrary& ort, const std::vector<ProviderRequest>& settled) {
  std::vector<std::string> names;
  names.reserve(settled.size() + 1);
  for (const ProviderRequest& provider : settled) names.push_back(full_name(ort, provider.name));
  if (names.empty() || names.back() != kCpuProvider) names.emplace_back(kCpuProvider);
  return names;
}

RuntimeDetails describe_runtime(OrtLibrary& ort) {
  RuntimeDetails details{.runtime = ort.runtime};
  details.runtime.providers = ort.providers();
  for (const std::string& provider : details.runtime.providers) {
    if (std::string reason = why_unloadable(ort, {provider}); !reason.empty())
      details.unloadable[provider] = std::move(reason);
  }
  for (const Ort::ConstEpDevice& device : ort.devices()) {
    const OrtHardwareDeviceType type = device.Device().Type();
    details.devices.push_back({device.EpName(),
                               type == OrtHardwareDeviceType_CPU   ? "CPU"
                               : type == OrtHardwareDeviceType_GPU ? "GPU"
                                                                   : "NPU",
                               device.Device().Vendor()});
  }
  return details;
}

}  // namespace ortprof
