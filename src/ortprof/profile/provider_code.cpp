#include "ortprof/profile/provider_code.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "ortprof/base/text.hpp"
#include "ortprof/profile/provider.hpp"

namespace ortprof {
namespace {

using Options = std::map<std::string, std::string>;

std::string spell_pairs(const Options& options, std::string_view pattern) {
  std::vector<std::string> pairs;
  for (const auto& [key, value] : options) pairs.push_back(fmt::format(fmt::runtime(pattern), key, value));
  return fmt::format("{{{}}}", fmt::join(pairs, ", "));
}

/// Python's binding takes only True or False for the switches of TensorRT and MIGraphX.
std::string in_python(Options options) {
  for (auto& [key, value] : options) {
    const bool is_switch = (key.starts_with("trt_") || key.starts_with("migraphx_")) &&
                           contains_any(key, {"_enable", "_force_", "_use_", "_dump_", "_fallback",
                                              "_build_log", "_compatible", "_load_user", "_exhaustive"});
    if (is_switch && is_one_of(value, {"0", "1"})) value = value == "1" ? "True" : "False";
  }
  return spell_pairs(options, "{:?}: {:?}");
}

std::string in_cpp(const Options& options) { return spell_pairs(options, "{{{:?}, {:?}}}"); }

/// The C functions, since their C++ wrappers came only in 1.23.
std::vector<std::string> append_with_object(const ProviderFacts& facts, const Options& options) {
  const std::string_view name = facts.append_name;
  const char* version = facts.append == AppendCall::kWithObjectV2 ? "V2" : "";
  std::vector<std::string> lines{
      "{", fmt::format("  Ort{}ProviderOptions{}* provider = nullptr;", name, version),
      fmt::format("  Ort::ThrowOnError(Ort::GetApi().Create{}ProviderOptions(&provider));", name)};
  if (!options.empty()) {
    lines.push_back(
        fmt::format("  const char* keys[] = {{{:?}}};", fmt::join(options | std::views::keys, ", ")));
    lines.push_back(
        fmt::format("  const char* values[] = {{{:?}}};", fmt::join(options | std::views::values, ", ")));
    lines.push_back(
        fmt::format("  Ort::ThrowOnError(Ort::GetApi().Update{}ProviderOptions(provider, keys, values, {}));",
                    name, options.size()));
  }
  lines.push_back(fmt::format("  options.AppendExecutionProvider_{}{}{}(*provider);", name,
                              *version != 0 ? "_" : "", version));
  lines.insert(lines.end(), {fmt::format("  Ort::GetApi().Release{}ProviderOptions(provider);", name), "}"});
  return lines;
}

std::vector<std::string> append_built_in(const ProviderRequest& provider, const Runtime& runtime) {
  const ProviderFacts& facts = facts_of(provider.name);
  if (facts.name == "CPU") return {};
  if (facts.append == AppendCall::kOpenVino)
    return {fmt::format("options.AppendExecutionProvider_OpenVINO_V2({});", in_cpp(provider.options))};
  if (facts.append != AppendCall::kByName) return append_with_object(facts, provider.options);
  if (facts.name == "MIGraphX" && runtime.api_version() < kMigraphxByNameApi) {
    std::vector<std::string> lines{"OrtMIGraphXProviderOptions migraphx{};"};
    for (const auto& [key, value] : provider.options)
      lines.push_back(fmt::format("migraphx.{} = {};", key, parse_number<int>(value).value_or(0)));
    lines.emplace_back("options.AppendExecutionProvider_MIGraphX(migraphx);");
    return lines;
  }
  return {fmt::format("options.AppendExecutionProvider({:?}, {});", append_name_of(provider.name),
                      in_cpp(provider.options))};
}

void append_plugin(const PluginProvider& plugin, Options options, bool is_bundled, CodeLines& code) {
  // Python's package registers its own on import.
  code.add(
      is_bundled ? ""
                 : fmt::format("ort.register_execution_provider_library({:?}, {:?})", plugin.registered_as,
                               plugin.library),
      fmt::format("env.RegisterExecutionProviderLibrary({:?}, {:?});", plugin.registered_as, plugin.library));
  const size_t device = plugin.first_device + take_device_number(options);
  code.python.insert(
      code.python.end(),
      {fmt::format("devices = [device for device in ort.get_ep_devices() if device.ep_name == {:?}]",
                   plugin.provider),
       fmt::format("options.add_provider_for_devices([devices[{}]], {})", device, in_python(options))});
  code.cpp.insert(code.cpp.end(),
                  {"{", "  std::vector<Ort::ConstEpDevice> devices;",
                   fmt::format("  for (auto device : env.GetEpDevices()) if (std::string(device.EpName()) == "
                               "{:?}) devices.push_back(device);",
                               plugin.provider),
                   fmt::format("  options.AppendExecutionProvider_V2(env, {{devices.at({})}}, "
                               "std::unordered_map<std::string, std::string>{});",
                               device, in_cpp(options)),
                   "}"});
}

}  // namespace

bool uses_plugin(const SessionSettings& settings, const Runtime& runtime) {
  return std::ranges::any_of(settings.providers, [&](const ProviderRequest& provider) {
    return runtime.plugin_for(provider.name) != nullptr;
  });
}

CodeLines spell_providers(const SessionSettings& settings, const Runtime& runtime) {
  CodeLines code;
  constexpr int kPreloadApi = 21;
  const auto uses_cuda = [](const ProviderRequest& provider) { return facts_of(provider.name).uses_cuda(); };
  if (!runtime.version.empty() && runtime.api_version() >= kPreloadApi &&
      std::ranges::any_of(settings.providers, uses_cuda))
    code.python.emplace_back("ort.preload_dlls()");
  if (runtime.has_tensorrt_package &&
      std::ranges::any_of(settings.providers,
                          [](const ProviderRequest& each) { return same_provider(each.name, "Tensorrt"); }))
    code.python.emplace_back("import tensorrt_libs");
  const bool has_plugin = uses_plugin(settings, runtime);
  std::vector<std::string> listed;
  for (const ProviderRequest& provider : settings.providers) {
    if (const PluginProvider* plugin = runtime.plugin_for(provider.name)) {
      append_plugin(*plugin, provider.options, std::ranges::count(settings.plugins, plugin->library) == 0,
                    code);
      continue;
    }
    std::ranges::move(append_built_in(provider, runtime), std::back_inserter(code.cpp));
    const std::string name = full_provider_name(provider.name);
    listed.push_back(provider.options.empty() ? fmt::format("{:?}", name)
                                              : fmt::format("({:?}, {})", name, in_python(provider.options)));
    if (has_plugin && name != kCpuProvider)
      code.python.push_back(fmt::format("options.add_provider({:?}, {})", name, in_python(provider.options)));
  }
  if (listed.empty()) listed.push_back(fmt::format("{:?}", kCpuProvider));
  if (!has_plugin) code.python.push_back(fmt::format("providers = [{}]", fmt::join(listed, ", ")));
  return code;
}

}  // namespace ortprof
