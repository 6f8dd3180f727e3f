// The C API cannot read session options back, so the hook watches their setters.
#include <memory>
#include <vector>

#include "ortprof/hook/files.hpp"
#include "ortprof/hook/ort_build.hpp"

namespace ortprof::hook {
namespace {

using Text = const char*;
using Texts = const char* const*;

struct Watched {
  Facts facts;
  /// ORT cannot take a provider off again, so if the user overrides them, this is a copy from before the
  /// first.
  std::shared_ptr<OrtSessionOptions> bare;
  Facts bare_facts;
};

/// Also by the address of a provider's options. Needs the process's mutex.
auto& watched() {
  static auto* const all = new std::map<const void*, Watched>();
  return *all;
}

void update(const void* options, const auto& change) {
  quietly([&] {
    const std::lock_guard lock(process_mutex());
    change(watched()[options]);
  });
}

Watched copy_of(const void* options) {
  const std::lock_guard lock(process_mutex());
  return watched().contains(options) ? watched().at(options) : Watched();
}

Facts pairs(Texts keys, Texts values, size_t count) {
  Facts facts;
  for (size_t at = 0; at < count; ++at) facts[keys[at]] = values[at];
  return facts;
}

std::string provider_key(size_t place) { return "provider:" + std::to_string(place); }

void add_provider(Facts& facts, const std::string& name, const Facts& options, bool is_available) {
  if (!is_available) return void(facts["unavailable:" + name]);
  size_t place = 0;
  while (facts.contains(provider_key(place))) ++place;
  facts[provider_key(place)] = name;
  for (const auto& [key, value] : options) facts[provider_key(place) + ":" + key] = value;
}

/// `Note` gets the facts, and the arguments after the options.
template <auto kEntry, typename Note>
void watch(Build& build, Note /*note*/) {
  wrap<kEntry>(build, [](Build& own, auto* options, auto... arguments) {
    OrtStatus* status = (own.real.*kEntry)(options, arguments...);
    if (status == nullptr) update(options, [&](Watched& entry) { Note()(entry.facts, arguments...); });
    return status;
  });
}

/// `Describe` gives the provider's name and options.
template <auto kEntry, typename Describe>
void watch_provider(Build& build, Describe /*describe*/) {
  wrap<kEntry>(build, [](Build& own, OrtSessionOptions* options, auto... arguments) {
    update(options, [&](Watched& entry) {
      OrtSessionOptions* bare = nullptr;
      if (entry.bare || !Recorder::of_environment()->overrides_providers() ||
          !succeeded(own, own.real.CloneSessionOptions(options, &bare)))
        return;
      entry.bare.reset(bare, own.real.ReleaseSessionOptions);
      entry.bare_facts = entry.facts;
    });
    OrtStatus* status = (own.real.*kEntry)(options, arguments...);
    update(options, [&](Watched& entry) {
      const auto [name, settings] = Describe()(own, arguments...);
      add_provider(entry.facts, name, settings, status == nullptr);
    });
    return status;
  });
}

template <auto kEntry>
void forget_on(Build& build) {
  wrap<kEntry>(build, [](Build& own, auto* options) {
    update(options, [&](Watched&) { watched().erase(options); });
    (own.real.*kEntry)(options);
  });
}

using Provider = std::pair<std::string, Facts>;

Provider on_device(Text name, const auto* settings) {
  return {name, settings != nullptr ? Facts{{"device_id", std::to_string(settings->device_id)}} : Facts()};
}

/// Sessions that share the environment's pool take no notice of their own count of threads.
void override_shared_pool(const Build& build, const OrtThreadingOptions* pool) {
  const std::string threads = Recorder::of_environment()->threads_for_all();
  if (threads.empty() || pool == nullptr) return;
  succeeded(build, build.real.SetGlobalIntraOpNumThreads(const_cast<OrtThreadingOptions*>(pool),
                                                         std::stoi(threads)));
  update(&builds, [&](Watched& entry) { entry.facts["threads"] = threads; });
}

void watch_providers(Build& build) {
  const auto note_pairs = [](Facts& facts, Texts keys, Texts values, size_t count) {
    for (const auto& [key, value] : pairs(keys, values, count)) facts[key] = value;
  };
  watch<&OrtApi::UpdateCUDAProviderOptions>(build, note_pairs);
  watch<&OrtApi::UpdateTensorRTProviderOptions>(build, note_pairs);
  forget_on<&OrtApi::ReleaseCUDAProviderOptions>(build);
  forget_on<&OrtApi::ReleaseTensorRTProviderOptions>(build);
  watch_provider<&OrtApi::SessionOptionsAppendExecutionProvider>(
      build, [](Build&, Text name, auto... rest) { return Provider(name, pairs(rest...)); });
  watch_provider<&OrtApi::SessionOptionsAppendExecutionProvider_CUDA_V2>(
      build, [](Build&, const void* own) { return Provider("CUDA", watched()[own].facts); });
  watch_provider<&OrtApi::SessionOptionsAppendExecutionProvider_TensorRT_V2>(
      build, [](Build&, const void* own) { return Provider("Tensorrt", watched()[own].facts); });
  watch_provider<&OrtApi::SessionOptionsAppendExecutionProvider_CUDA>(
      build, [](Build&, auto* own) { return on_device("CUDA", own); });
  watch_provider<&OrtApi::SessionOptionsAppendExecutionProvider_TensorRT>(
      build, [](Build&, auto* own) { return on_device("Tensorrt", own); });
  watch_provider<&OrtApi::SessionOptionsAppendExecutionProvider_ROCM>(
      build, [](Build&, auto* own) { return on_device("ROCM", own); });
  watch_provider<&OrtApi::SessionOptionsAppendExecutionProvider_MIGraphX>(
      build, [](Build&, auto* own) { return on_device("MIGraphX", own); });
  watch_provider<&OrtApi::SessionOptionsAppendExecutionProvider_OpenVINO>(
      build, [](Build&, auto*) { return Provider("OpenVINO", {}); });
  watch_provider<&OrtApi::SessionOptionsAppendExecutionProvider_Dnnl>(
      build, [](Build&, auto*) { return Provider("Dnnl", {}); });
  watch_provider<&OrtApi::SessionOptionsAppendExecutionProvider_CANN>(
      build, [](Build&, auto*) { return Provider("CANN", {}); });
  if (build.api_version < 17) return;
  watch_provider<&OrtApi::SessionOptionsAppendExecutionProvider_OpenVINO_V2>(
      build, [](Build&, auto... rest) { return Provider("OpenVINO", pairs(rest...)); });
  if (build.api_version < 18) return;
  watch_provider<&OrtApi::SessionOptionsAppendExecutionProvider_VitisAI>(
      build, [](Build&, auto... rest) { return Provider("VitisAI", pairs(rest...)); });
  if (build.api_version < 22) return;
  watch_provider<&OrtApi::SessionOptionsAppendExecutionProvider_V2>(
      build, [](Build& own, OrtEnv*, const OrtEpDevice* const* devices, size_t count, auto... rest) {
        return Provider(count > 0 ? own.table->EpDevice_EpName(devices[0]) : "", pairs(rest...));
      });
}

bool append(const Build& build, OrtSessionOptions* options, const std::string& name, const Facts& settings) {
  const OrtApi& api = build.real;
  std::vector<Text> keys, values;
  for (const auto& [key, value] : settings) {
    keys.push_back(key.c_str());
    values.push_back(value.c_str());
  }
  const auto with_object = [&]<typename Object>(OrtStatus* (*create)(Object**), auto set, auto add,
                                                auto release) {
    Object* object = nullptr;
    if (!succeeded(build, create(&object))) return false;
    const std::unique_ptr<Object, decltype(release)> owned(object, release);
    return succeeded(build, set(object, keys.data(), values.data(), keys.size())) &&
           succeeded(build, add(options, object));
  };
  if (name == "CUDAExecutionProvider")
    return with_object(api.CreateCUDAProviderOptions, api.UpdateCUDAProviderOptions,
                       api.SessionOptionsAppendExecutionProvider_CUDA_V2, api.ReleaseCUDAProviderOptions);
  if (name == "TensorrtExecutionProvider")
    return with_object(api.CreateTensorRTProviderOptions, api.UpdateTensorRTProviderOptions,
                       api.SessionOptionsAppendExecutionProvider_TensorRT_V2,
                       api.ReleaseTensorRTProviderOptions);
  return name == "CPUExecutionProvider" ||
         succeeded(build, api.SessionOptionsAppendExecutionProvider(options, name.c_str(), keys.data(),
                                                                    values.data(), keys.size()));
}

OrtStatus* apply(const OrtApi& api, OrtSessionOptions* options, const std::string& key,
                 const std::string& value) {
  const std::string name = key.substr(key.find(':') + 1);
  if (key == "threads") return api.SetIntraOpNumThreads(options, std::stoi(value));
  if (key == "inter_op_threads") return api.SetInterOpNumThreads(options, std::stoi(value));
  if (key == "parallel")
    return api.SetSessionExecutionMode(options, value == "1" ? ORT_PARALLEL : ORT_SEQUENTIAL);
  if (key == "opt_level")
    return api.SetSessionGraphOptimizationLevel(options,
                                                static_cast<GraphOptimizationLevel>(std::stoi(value)));
  if (key == "arena") return (value == "1" ? api.EnableCpuMemArena : api.DisableCpuMemArena)(options);
  if (key == "memory_pattern") return (value == "1" ? api.EnableMemPattern : api.DisableMemPattern)(options);
  if (key == "trace") return api.EnableProfiling(options, value.c_str());
  if (key.starts_with("config:")) return api.AddSessionConfigEntry(options, name.c_str(), value.c_str());
  if (key.starts_with("dim:"))
    return api.AddFreeDimensionOverrideByName(options, name.c_str(), std::stoll(value));
  if (key.starts_with("denotation:"))
    return api.AddFreeDimensionOverride(options, name.c_str(), std::stoll(value));
  return key.starts_with("op_library:") ? api.RegisterCustomOpsLibrary_V2(options, name.c_str()) : nullptr;
}

}  // namespace

void watch_options(Build& build) {
  watch<&OrtApi::SetIntraOpNumThreads>(
      build, [](Facts& facts, int count) { facts["threads"] = std::to_string(count); });
  watch<&OrtApi::SetInterOpNumThreads>(
      build, [](Facts& facts, int count) { facts["inter_op_threads"] = std::to_string(count); });
  watch<&OrtApi::SetSessionExecutionMode>(
      build, [](Facts& facts, int mode) { facts["parallel"] = std::to_string(mode); });
  watch<&OrtApi::SetSessionGraphOptimizationLevel>(
      build, [](Facts& facts, int level) { facts["opt_level"] = std::to_string(level); });
  watch<&OrtApi::EnableCpuMemArena>(build, [](Facts& facts) { facts["arena"] = "1"; });
  watch<&OrtApi::DisableCpuMemArena>(build, [](Facts& facts) { facts["arena"] = "0"; });
  watch<&OrtApi::EnableMemPattern>(build, [](Facts& facts) { facts["memory_pattern"] = "1"; });
  watch<&OrtApi::DisableMemPattern>(build, [](Facts& facts) { facts["memory_pattern"] = "0"; });
  watch<&OrtApi::EnableProfiling>(build, [](Facts& facts, Text) { facts["own_profiler"]; });
  watch<&OrtApi::DisableProfiling>(build, [](Facts& facts) { facts.erase("own_profiler"); });
  watch<&OrtApi::DisablePerSessionThreads>(build, [](Facts& facts) { facts["shared_pool"]; });
  watch<&OrtApi::AddSessionConfigEntry>(
      build, [](Facts& facts, Text key, Text value) { facts[std::string("config:") + key] = value; });
  watch<&OrtApi::AddFreeDimensionOverrideByName>(build, [](Facts& facts, Text name, int64_t size) {
    facts[std::string("dim:") + name] = std::to_string(size);
  });
  watch<&OrtApi::AddFreeDimensionOverride>(build, [](Facts& facts, Text name, int64_t size) {
    facts[std::string("denotation:") + name] = std::to_string(size);
  });
  const auto note_library = [](Facts& facts, Text path, auto...) {
    const std::string real = real_path(path);
    facts[real.empty() ? "in_memory" : "op_library:" + real];
  };
  watch<&OrtApi::RegisterCustomOpsLibrary>(build, note_library);
  watch<&OrtApi::RegisterCustomOpsLibrary_V2>(build, note_library);
  // A replay has neither operators nor weights that only the program holds.
  const auto note_in_memory = [](Facts& facts, auto...) { facts["in_memory"]; };
  watch<&OrtApi::RegisterCustomOpsUsingFunction>(build, note_in_memory);
  watch<&OrtApi::AddInitializer>(build, note_in_memory);
  watch<&OrtApi::AddExternalInitializers>(build, note_in_memory);
  if (build.api_version >= 18)
    watch<&OrtApi::AddExternalInitializersFromFilesInMemory>(build, note_in_memory);
  watch<&OrtApi::AddCustomOpDomain>(build, [](Facts& facts, auto) { facts["custom_domain"]; });
  watch<&OrtApi::SetGlobalIntraOpNumThreads>(
      build, [](Facts&, int count) { watched()[&builds].facts["threads"] = std::to_string(count); });

  wrap<&OrtApi::CreateEnvWithGlobalThreadPools>(
      build, [](Build& own, auto level, Text name, const OrtThreadingOptions* pool, OrtEnv** out) {
        quietly([&] { override_shared_pool(own, pool); });
        return own.real.CreateEnvWithGlobalThreadPools(level, name, pool, out);
      });
  wrap<&OrtApi::CreateEnvWithCustomLoggerAndGlobalThreadPools>(
      build, [](Build& own, auto log, void* data, auto level, Text name, const OrtThreadingOptions* pool,
                OrtEnv** out) {
        quietly([&] { override_shared_pool(own, pool); });
        return own.real.CreateEnvWithCustomLoggerAndGlobalThreadPools(log, data, level, name, pool, out);
      });
  forget_on<&OrtApi::ReleaseSessionOptions>(build);
  wrap<&OrtApi::CloneSessionOptions>(
      build, [](Build& own, const OrtSessionOptions* options, OrtSessionOptions** copy) {
        OrtStatus* status = own.real.CloneSessionOptions(options, copy);
        if (status == nullptr) update(options, [&](const Watched& entry) { watched()[*copy] = entry; });
        return status;
      });
  watch_providers(build);
}

Facts facts_of(const OrtSessionOptions* options) {
  Facts facts = copy_of(options).facts;
  // A library of operators adds its domain itself.
  if (facts.erase("custom_domain") > 0 && below(facts, "op_library:").empty()) facts["in_memory"];
  if (facts.contains("shared_pool")) facts["shared_pool"] = value_of(copy_of(&builds).facts, "threads");
  return facts;
}

void note_provider(const OrtSessionOptions* options, const char* name, int device, bool is_available) {
  update(options, [&](Watched& entry) {
    add_provider(entry.facts, name, {{"device_id", std::to_string(device)}}, is_available);
  });
}

OrtSessionOptions* overridden(const Build& build, const OrtSessionOptions* options, Facts& planned) {
  const Watched given = copy_of(options);
  const bool has_new_providers = planned.contains("new_providers");
  const bool is_bare = has_new_providers && given.bare;
  const Facts& present = is_bare ? given.bare_facts : given.facts;
  const OrtSessionOptions* base = is_bare ? given.bare.get() : options;
  OrtSessionOptions* changed = nullptr;
  if (!succeeded(build, base != nullptr ? build.real.CloneSessionOptions(base, &changed)
                                        : build.real.CreateSessionOptions(&changed)))
    return nullptr;
  for (const auto& [key, value] : planned) {
    if (!present.contains(key) || present.at(key) != value)
      succeeded(build, apply(build.real, changed, key, value));
  }
  if (!has_new_providers) return changed;
  const Facts wanted = below(planned, "provider:");
  std::erase_if(planned, [](const auto& fact) { return fact.first.starts_with("provider:"); });
  for (const auto& [place, name] : wanted) {
    const Facts settings = below(wanted, place + ":");
    if (place.size() == 1) add_provider(planned, name, settings, append(build, changed, name, settings));
  }
  return changed;
}

}  // namespace ortprof::hook
