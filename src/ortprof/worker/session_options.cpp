#include "ortprof/worker/session_options.hpp"

#include "ortprof/base/fail.hpp"
#include "ortprof/profile/session_settings.hpp"
#include "ortprof/worker/providers.hpp"

namespace ortprof {
namespace {

GraphOptimizationLevel optimisation_level(const OrtLibrary& ort, OptLevel level) {
  if (level == OptLevel::kNone) return ORT_DISABLE_ALL;
  if (level == OptLevel::kBasic) return ORT_ENABLE_BASIC;
  if (level == OptLevel::kExtended) return ORT_ENABLE_EXTENDED;
  if (level == OptLevel::kAll) return ORT_ENABLE_ALL;
  ort.require(23, "--opt-level layout");
  return ORT_ENABLE_LAYOUT;
}

void register_op_library(Ort::SessionOptions& options, const Path& library) {
  open_for_reading(library);
  try {
    options.RegisterCustomOpsLibrary(std::filesystem::absolute(library).c_str());
  } catch (const Ort::Exception& error) {
    fail("--op-library {}: that does not load. ONNX Runtime says: {}", library.string(), tidy_message(error));
  }
}

}  // namespace

SessionSettings as_already_optimised(SessionSettings settings) {
  settings.opt_level = OptLevel::kNone;
  settings.config["session.disable_quant_qdq"] =
      "1";  // or ORT clones a DequantizeLinear for each of its readers
  return settings;
}

Ort::SessionOptions make_options(OrtLibrary& ort, const SessionSettings& settings,
                                 const SessionExtras& extras) {
  Ort::SessionOptions options;
  options.SetIntraOpNumThreads(settings.threads)
      .SetGraphOptimizationLevel(optimisation_level(ort, settings.opt_level));
  if (settings.parallel > 0) options.SetExecutionMode(ORT_PARALLEL).SetInterOpNumThreads(settings.parallel);
  if (!settings.arena) options.DisableCpuMemArena();
  if (!settings.memory_pattern) options.DisableMemPattern();
  for (const auto& [name, size] : settings.fixed_dims) {
    options.AddFreeDimensionOverrideByName(name.c_str(), size).AddFreeDimensionOverride(name.c_str(), size);
  }
  if (!extras.trace_prefix.empty()) options.EnableProfiling(extras.trace_prefix.c_str());
  if (!extras.optimized_model.empty()) options.SetOptimizedModelFilePath(extras.optimized_model.c_str());
  if (extras.weights_apart) {
    options.AddConfigEntry("session.optimized_model_external_initializers_file_name",
                           (extras.optimized_model.filename().string() + ".data").c_str());
  }
  for (const auto& [key, value] : settings.config) {
    if (scope_of(key) == ConfigScope::kSession || scope_of(key) == ConfigScope::kSessionAndRun)
      options.AddConfigEntry(key.c_str(), value.c_str());
  }
  if (const auto growth = settings.config.find(kArenaGrowthKey);
      growth != settings.config.end() && settings.arena) {
    ort.share_arena(growth->second == "1" ? 1 : 0);
    options.AddConfigEntry("session.use_env_allocators", "1");
  }
  if (extras.custom_ops != nullptr) options.Add(*extras.custom_ops);
  for (const std::string& library : settings.op_libraries) register_op_library(options, library);
  for (const ProviderRequest& provider : settings.providers) append_provider(ort, options, provider);
  return options;
}

}  // namespace ortprof
