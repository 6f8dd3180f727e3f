#include "ortprof/worker/providers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <unordered_map>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/interner.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/graph/model_text.hpp"
#include "ortprof/profile/provider.hpp"
#include "ortprof/worker/values.hpp"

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

void append_plugin(OrtLibrary& ort, Ort::SessionOptions& session, const PluginProvider& plugin,
                   std::map<std::string, std::string> options) {
  std::vector<Ort::ConstEpDevice> devices = ort.devices();
  std::erase_if(devices,
                [&](const Ort::ConstEpDevice& device) { return plugin.provider != device.EpName(); });
  const size_t index = plugin.first_device + take_device_number(options);
  if (index >= devices.size())
    fail("it has {}, numbered from 0.", count_of(devices.size() - plugin.first_device, "device"));
  session.AppendExecutionProvider_V2(ort.env, {devices[index]}, Options(options.begin(), options.end()));
}

/// Releases differ in this struct's layout after its first two members.
void append_old_migraphx(const OrtLibrary& ort, Ort::SessionOptions& session, const Options& options) {
  OrtMIGraphXProviderOptions settings{.migraphx_mem_limit = SIZE_MAX};
  for (const auto& [key, value] : options) {
    if (!is_one_of(key, {"device_id", "migraphx_fp16_enable"}))
      ort.require(kMigraphxByNameApi, "the option " + key);
    const std::optional<int> number = parse_number<int>(value);
    if (!number) fail("give {} a whole number.", key);
    (key == "device_id" ? settings.device_id : settings.migraphx_fp16_enable) = *number;
  }
  session.AppendExecutionProvider_MIGraphX(settings);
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
  } else if (is("MIGraphX") && ort.api_version() < kMigraphxByNameApi) {
    append_old_migraphx(ort, session, options);
  } else {
    session.AppendExecutionProvider(append_name_of(name), options);
  }
}

void run_one_node(const OrtLibrary& ort, Ort::SessionOptions& options) {
  const std::string model = model_from_text("g (float[1, 4] x) => (float[1, 4] y) { y = Relu(x) }");
  const Inputs inputs = make_inputs(ort, {{.name = "x",
                                           .type = ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT,
                                           .shape = {1, 4},
                                           .fill = {Fill::kRepeat, {1}}}});
  const char* input = "x";
  const char* output = "y";
  try {
    options.SetIntraOpNumThreads(1);
    Ort::Session(ort.env, model.data(), model.size(), options)
        .Run({}, &input, inputs.values.data(), 1, &output, 1);
  } catch (const Ort::Exception& error) {
    fail("ONNX Runtime says: {}", tidy_message(error));
  }
}

/// Empty if it passes.
std::string why_unloadable(OrtLibrary& ort, ProviderRequest provider, ProviderCheck check) {
  try {
    // Some options name the inputs of the user's model, or a place for its files.
    if (check == ProviderCheck::kSession) {
      std::erase_if(provider.options, [](const auto& option) {
        return contains_any(option.first, {"_shapes", "reshape_input", "layout", "cache", "context", "graph",
                                           "Graph", "int8"});
      });
    }
    Ort::SessionOptions options;
    append_provider(ort, options, provider);
    if (check == ProviderCheck::kSession) run_one_node(ort, options);
    return "";
  } catch (const UsageError&) {
    throw;
  } catch (const Error& error) {
    return error.what();
  }
}

/// With CUDA, if a plugin of the build's own gives it.
std::vector<std::string> offered_providers(OrtLibrary& ort) {
  why_unloadable(ort, {"CUDA"}, ProviderCheck::kAppend);
  return ort.providers();
}

std::string best_provider(OrtLibrary& ort, ProviderCheck check) {
  std::vector<std::string> offered = offered_providers(ort);
  std::ranges::stable_sort(offered, {}, provider_rank);
  return short_provider_name(*std::ranges::find_if(
      offered, [&](const std::string& name) { return why_unloadable(ort, {name}, check).empty(); }));
}

/// As in ORT's own tools, CUDA takes the nodes that TensorRT rejects, unless the user named what comes next.
void add_cuda_after_tensorrt(OrtLibrary& ort, std::vector<ProviderRequest>& settled, ProviderCheck check) {
  const auto is_cuda = [](const ProviderRequest& provider) { return same_provider(provider.name, "CUDA"); };
  if (settled.empty() || !facts_of(settled.back().name).uses_cuda() || std::ranges::any_of(settled, is_cuda))
    return;
  ProviderRequest cuda{"cuda"};
  if (const auto device = settled.back().options.find("device_id"); device != settled.back().options.end())
    cuda.options.insert(*device);
  if (why_unloadable(ort, cuda, check).empty()) settled.push_back(cuda);
}

}  // namespace

void append_provider(OrtLibrary& ort, Ort::SessionOptions& options, const ProviderRequest& request) {
  try {
    if (facts_of(request.name).uses_cuda()) ort.prepare_cuda();
    const std::string name = full_name(ort, full_provider_name(request.name));
    if (name == kCpuProvider) {
      if (!request.options.empty()) fail("it takes no options. Use --threads, --no-arena or --config.");
    } else if (const PluginProvider* plugin = ort.runtime.plugin_for(name)) {
      append_plugin(ort, options, *plugin, request.options);
    } else {
      append_built_in(ort, options, name, Options(request.options.begin(), request.options.end()));
    }
  } catch (const Ort::Exception& error) {
    fail("ONNX Runtime says: {}", tidy_message(error));
  }
}

std::vector<ProviderRequest> settle_providers(OrtLibrary& ort, const std::vector<ProviderRequest>& requested,
                                              ProviderCheck check, std::vector<Note>& notes) {
  std::vector<ProviderRequest> settled;
  std::vector<std::string> failures;
  for (ProviderRequest provider : requested) {
    if (lowercase(provider.name) == "auto") {
      provider.name = best_provider(ort, check);
      notes.push_back({NoteCode::kProviderChosen,
                       fmt::format("--provider auto chose {}, the best that loads here.", provider.name)});
    }
    const std::string name = full_provider_name(provider.name);
    if (const std::string reason = why_unloadable(ort, provider, check); !reason.empty()) {
      failures.push_back(fmt::format("provider {} cannot load: {}", short_provider_name(name), reason));
      continue;
    }
    settled.push_back(provider);
    if (name == kCpuProvider) break;  // it takes every node that is left
  }
  if (failures.empty()) add_cuda_after_tensorrt(ort, settled, check);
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
  const std::vector<std::string> offered = offered_providers(ort);
  RuntimeDetails details{.runtime = ort.runtime};
  details.runtime.providers = offered;
  for (const std::string& provider : details.runtime.providers) {
    if (std::string reason = why_unloadable(ort, {provider}, ProviderCheck::kSession); !reason.empty())
      details.unloadable[provider] = std::move(reason);
  }
  HashMap<std::string, size_t> numbers;
  for (const Ort::ConstEpDevice& device : ort.devices()) {
    const PluginProvider* plugin = ort.runtime.plugin_for(device.EpName());
    if (plugin != nullptr && numbers[device.EpName()]++ < plugin->first_device) continue;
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
