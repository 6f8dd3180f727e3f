#include "ortprof/profile/provider.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/text.hpp"

namespace ortprof {
namespace {

constexpr std::string_view kSuffix = "ExecutionProvider";

using enum AppendCall;
using enum CompileCacheKind;

constexpr std::string_view kEngineTimes =
    "a partition's time is what the host took to queue its engine, not the engine's work. The wait for that "
    "falls on a later copy, or outside the nodes. The provider's own tools time the layers inside.";
constexpr std::string_view kWaitingTimes =
    "a partition's time is all of its work, with the hand-over of its inputs and outputs. A trace cannot see "
    "the layers inside.";

/// Devices first. Those after the CPU are not reliably faster than it.
constexpr auto kKnown = std::to_array<ProviderFacts>({
    {.name = "Tensorrt",
     .title = "TensorRT",
     .append = kWithObjectV2,
     .append_name = "TensorRT",
     .cache = kFolder,
     .cache_folder_option = "trt_engine_cache_path",
     .cache_switch_option = "trt_engine_cache_enable",
     .capture_option = "trt_cuda_graph_enable",
     .memory_name = "Cuda",
     .host_times = kEngineTimes},
    {.name = "NvTensorRTRTX",
     .title = "TensorRT RTX",
     .append_name = "NvTensorRtRtx",
     .cache = kContextModel,
     .capture_option = "enable_cuda_graph",
     .memory_name = "Cuda",
     .host_times = kEngineTimes},
    {.name = "CUDA",
     .title = "CUDA",
     .append = kWithObjectV2,
     .append_name = "CUDA",
     .capture_option = "enable_cuda_graph",
     .memory_name = "Cuda",
     .has_arena_option = true,
     .host_times =
         "a node's time is what the host took to launch its kernels, not their work. The wait for that "
         "falls on a later copy, or outside the nodes. A build with --enable_cuda_profiling writes "
         "the kernels' times."},
    {.name = "MIGraphX",
     .title = "MIGraphX",
     .append_name = "MIGraphX",
     .cache = kFolder,
     .cache_folder_option = "migraphx_model_cache_dir",
     .memory_name = "Hip",
     .host_times = kEngineTimes},
    {.name = "ROCM",
     .title = "ROCm",
     .append = kWithObject,
     .append_name = "ROCM",
     .capture_option = "enable_hip_graph",
     .memory_name = "Hip",
     .has_arena_option = true,
     .host_times =
         "a node's time is what the host took to launch its kernels, not their work. The wait for that "
         "falls on a later copy, or outside the nodes. A build with --enable_rocm_profiling writes "
         "the kernels' times."},
    {.name = "QNN",
     .title = "QNN",
     .append_name = "QNN",
     .cache = kContextModel,
     .host_times = kWaitingTimes},
    {.name = "VitisAI",
     .title = "Vitis AI",
     .append_name = "VitisAI",
     .cache = kContextModel,
     .host_times = kWaitingTimes},
    {.name = "OpenVINO",
     .title = "OpenVINO",
     .append = kOpenVino,
     .cache = kFolder,
     .cache_folder_option = "cache_dir",
     .host_times = kWaitingTimes},
    {.name = "Dml",
     .title = "DirectML",
     .append_name = "DML",
     .host_times = "a node's time is what the host took to record its commands, not their work. The wait for "
                   "that falls on a later copy, or outside the nodes. PIX times the commands on the GPU."},
    {.name = "CoreML",
     .title = "Core ML",
     .append_name = "CoreML",
     .cache = kFolder,
     .cache_folder_option = "ModelCacheDirectory",
     .host_times = kWaitingTimes},
    {.name = "WebGpu",
     .title = "WebGPU",
     .append_name = "WebGPU",
     .capture_option = "enableGraphCapture",
     .memory_name = "WebGPU_Buffer",
     .waits_only_on_read = true,
     .host_times = "a node's time is what the host took to encode its shaders, not their work. The wait for "
                   "that falls on a later copy, or outside the nodes. Their own times need an adapter with "
                   "timestamp queries, and a build that writes them."},
    {.name = "CPU", .title = "CPU"},
    {.name = "Dnnl",
     .title = "oneDNN",
     .append = kWithObject,
     .append_name = "Dnnl",
     .host_times = kWaitingTimes},
    {.name = "Xnnpack", .title = "XNNPACK", .append_name = "XNNPACK"},
    {.name = "SNPE", .title = "SNPE", .append_name = "SNPE", .host_times = kWaitingTimes},
    {.name = "Azure", .title = "Azure", .append_name = "AZURE"},
});

/// A provider's option can also come as a config entry of this form.
std::string config_key_of(const ProviderRequest& provider, std::string_view option) {
  return "ep." + lowercase(full_provider_name(provider.name)) + "." + std::string(option);
}

std::string key_of(std::string_view provider) {
  return std::string(without_suffix(lowercase(provider), lowercase(kSuffix)));
}

}  // namespace

std::string short_provider_name(std::string_view provider) {
  return std::string(without_suffix(provider, kSuffix));
}

bool same_provider(std::string_view a, std::string_view b) { return key_of(a) == key_of(b); }

size_t provider_rank(std::string_view provider) {
  const auto* known = std::ranges::find_if(
      kKnown, [&](const ProviderFacts& facts) { return same_provider(facts.name, provider); });
  return static_cast<size_t>(known - kKnown.begin());
}

std::string full_provider_name(std::string_view provider) {
  const size_t rank = provider_rank(provider);
  return rank < kKnown.size() ? std::string(kKnown[rank].name).append(kSuffix) : std::string(provider);
}

const ProviderFacts& facts_of(std::string_view provider) {
  static constexpr ProviderFacts kUnknown{.waits_only_on_read = true};
  const size_t rank = provider_rank(provider);
  return rank < kKnown.size() ? kKnown[rank] : kUnknown;
}

std::string append_name_of(std::string_view provider) {
  const std::string_view name = facts_of(provider).append_name;
  return name.empty() ? short_provider_name(provider) : std::string(name);
}

size_t take_device_number(std::map<std::string, std::string>& options) {
  const auto chosen = options.extract("device");
  return chosen.empty() ? 0 : parse_number<uint16_t>(chosen.mapped()).value_or(UINT16_MAX);
}

std::map<std::string, std::string> cache_options(const ProviderFacts& provider, const std::string& folder,
                                                 int api_version) {
  if (provider.cache != kFolder || (provider.name == "MIGraphX" && api_version < kMigraphxByNameApi))
    return {};
  std::map<std::string, std::string> options{{std::string(provider.cache_folder_option), folder}};
  if (!provider.cache_switch_option.empty()) options.emplace(provider.cache_switch_option, "1");
  return options;
}

std::string plugin_name_of(const Path& library) {
  const std::string file = library.filename().string();
  std::string name = file.substr(0, file.find('.'));
  for (const char* part : {"libonnxruntime_providers_", "_plugin", "_"}) name = replace_all(name, part, "");
  return facts_of(name).name.empty() ? library.stem().string() : full_provider_name(name);
}

SessionSettings without_graph_capture(SessionSettings settings) {
  const auto erase_if_on = [](std::map<std::string, std::string>& options, const std::string& key) {
    if (options.contains(key) && is_one_of(lowercase(options.at(key)), {"1", "true"})) options.erase(key);
  };
  for (ProviderRequest& provider : settings.providers) {
    const std::string option(facts_of(provider.name).capture_option);
    erase_if_on(provider.options, option);
    erase_if_on(settings.config, config_key_of(provider, option));
  }
  return settings;
}

bool compiles_graph(const SessionSettings& settings) {
  return std::ranges::any_of(
      settings.providers, [](const ProviderRequest& provider) { return facts_of(provider.name).compiles(); });
}

bool captures_graph(const SessionSettings& settings) { return without_graph_capture(settings) != settings; }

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
