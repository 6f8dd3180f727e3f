#include "ortprof/worker/ort.hpp"

#include <algorithm>
#include <ranges>

#include "ortprof/base/environment.hpp"
#include "ortprof/base/fail.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/profile/provider.hpp"
#include "ortprof/worker/cuda_libraries.hpp"

namespace ortprof {
namespace {

constexpr int kOldestApi = 16;
constexpr int kPluginApi = 22;

const OrtApiBase& load_api(const Path& library) {
  // The only switch that stops all of the telemetry in official builds.
  set_environment_variable("ORT_DISABLE_TELEMETRY", "1");
  try {
    return *reinterpret_cast<const OrtApiBase* (*)()>(load_symbol(library, "OrtGetApiBase"))();
  } catch (const Error& error) {
    fail("{} does not load as ONNX Runtime: {}. Name another with --runtime.", library.string(),
         error.what());
  }
}

void require_of(const Runtime& runtime, int api_version, std::string_view feature) {
  if (runtime.api_version() >= api_version) return;
  fail("{} needs ONNX Runtime 1.{} or later, and {} is {}. Name another with --runtime.", feature,
       api_version, runtime.path, runtime.version);
}

Ort::Env start(const OrtApiBase& base, const Runtime& runtime, bool verbose) {
  require_of(runtime, kOldestApi, "ortprof");
  const OrtApi* api = base.GetApi(static_cast<uint32_t>(std::min(runtime.api_version(), ORT_API_VERSION)));
  if (api == nullptr) fail("{} does not offer the API of its version, {}.", runtime.path, runtime.version);
  Ort::InitApi(api);
  Ort::Env env(verbose ? ORT_LOGGING_LEVEL_VERBOSE : ORT_LOGGING_LEVEL_ERROR, "ortprof");
  env.DisableTelemetryEvents();
  return env;
}

}  // namespace

OrtLibrary::OrtLibrary(const Path& library, bool verbose) : OrtLibrary(load_api(library), library, verbose) {}

OrtLibrary::OrtLibrary(const OrtApiBase& base, const Path& library, bool verbose)
    : runtime{base.GetVersionString(), library.string(), {}},
      env(start(base, runtime, verbose)),
      api_version_(runtime.api_version()) {}

void OrtLibrary::require(int api_version, std::string_view feature) const {
  require_of(runtime, api_version, feature);
}

void OrtLibrary::register_plugin(const std::string& path) {
  const std::vector<Ort::ConstEpDevice> before = devices();
  const auto count_devices = [&](std::string_view provider) {
    return static_cast<size_t>(std::ranges::count(before, provider, &Ort::ConstEpDevice::EpName));
  };
  std::string name = plugin_name_of(path);
  try {
    env.RegisterExecutionProviderLibrary(name.c_str(), std::filesystem::absolute(path));
  } catch (const Ort::Exception& error) {
    // A built-in provider may hold the name, and ORT has no list of those that are taken.
    if (!contains(error.what(), "already registered")) throw;
    name = Path(path).stem();
    env.RegisterExecutionProviderLibrary(name.c_str(), std::filesystem::absolute(path));
  }
  for (const Ort::ConstEpDevice& device : devices() | std::views::drop(before.size())) {
    if (runtime.plugin_for(device.EpName()) == nullptr)
      runtime.plugins.push_back({device.EpName(), path, name, count_devices(device.EpName())});
  }
}

void OrtLibrary::register_plugins(const std::vector<std::string>& paths) {
  for (const std::string& path : paths) {
    if (std::ranges::count(plugins_, path) > 0) continue;
    require(kPluginApi, "--plugin");
    open_for_reading(path);
    if (facts_of(plugin_name_of(path)).uses_cuda()) load_cuda_libraries(runtime.path);
    try {
      register_plugin(path);
    } catch (const Ort::Exception& error) {
      fail("--plugin {}: that does not load as a provider. ONNX Runtime says: {}", path, tidy_message(error));
    }
    plugins_.push_back(path);
  }
}

void OrtLibrary::prepare_cuda() {
  if (runtime.plugin_for("CUDA") != nullptr) return;
  const bool is_plugin = contains(Ort::GetApi().GetBuildInfoString(), "cuda-plugin-ep=");
  if (std::exchange(is_cuda_prepared_, true)) return;
  if (is_plugin || std::ranges::any_of(Ort::GetAvailableProviders(),
                                       [](const std::string& name) { return facts_of(name).uses_cuda(); }))
    load_cuda_libraries(runtime.path);
  runtime.has_tensorrt_package =
      std::filesystem::exists(Path(runtime.path).replace_filename("../../tensorrt_libs"));
  const Path bundled = Path(runtime.path).replace_filename("libonnxruntime_providers_cuda.so");
  if (is_plugin && std::filesystem::exists(bundled)) register_plugin(bundled);
}

std::vector<Ort::ConstEpDevice> OrtLibrary::devices() const {
  return api_version_ >= kPluginApi ? env.GetEpDevices() : std::vector<Ort::ConstEpDevice>();
}

std::vector<std::string> OrtLibrary::providers() const {
  std::vector<std::string> names = Ort::GetAvailableProviders();
  for (const Ort::ConstEpDevice& device : devices()) {
    if (std::ranges::count(names, device.EpName()) == 0) names.emplace_back(device.EpName());
  }
  return names;
}

void OrtLibrary::share_arena(int strategy) {
  if (!std::exchange(has_arena_, true))
    env.CreateAndRegisterAllocator(Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault),
                                   Ort::ArenaCfg(0, strategy, -1, -1));
}

OrtCustomOp any_tensor_op() {
  OrtCustomOp op{};
  op.version = 16;  // the oldest API that ortprof loads
  op.GetExecutionProviderType = [](const OrtCustomOp*) -> const char* { return nullptr; };
  op.GetInputTypeCount = [](const OrtCustomOp*) -> size_t { return 1; };
  op.GetInputType =
      op.GetOutputType = [](const OrtCustomOp*, size_t) { return ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED; };
  op.GetInputCharacteristic =
      op.GetOutputCharacteristic = [](const OrtCustomOp*, size_t) { return INPUT_OUTPUT_REQUIRED; };
  op.GetInputMemoryType = [](const OrtCustomOp*, size_t) { return OrtMemTypeDefault; };
  op.GetVariadicInputMinArity = op.GetVariadicOutputMinArity = [](const OrtCustomOp*) { return 1; };
  op.GetVariadicInputHomogeneity = op.GetVariadicOutputHomogeneity = [](const OrtCustomOp*) { return 1; };
  return op;
}

std::string tidy_message(const Ort::Exception& error) {
  std::string text = replace_all(trim(error.what()), "\n", " ");
  // "/src/file.cc:12 Type function(Arguments) [with T = float] the cause"
  for (const std::string_view extension : {".cc:", ".h:"}) {
    for (size_t at = 0; (at = text.find(extension, at)) != text.npos; ++at) {
      const size_t start = text.rfind(' ', at) + 1;
      size_t end = text.find('(', at);
      const bool has_signature =
          end != text.npos && contains(std::string_view(text).substr(at, end - at), "onnxruntime::");
      if (!has_signature) continue;
      for (int depth = 0;
           end < text.size() && (depth > 0 || text[end] != ' ' || text.substr(end).starts_with(" const ") ||
                                 text.substr(end).starts_with(" [with "));
           ++end) {
        depth += text[end] == '(' || text[end] == '[' ? 1 : text[end] == ')' || text[end] == ']' ? -1 : 0;
      }
      text.erase(start, end + 1 - start);
      at = start;
    }
  }
  return text;
}

}  // namespace ortprof
