#include "ortprof/worker/ort.hpp"

#include <algorithm>

#include "ortprof/base/environment.hpp"
#include "ortprof/base/fail.hpp"
#include "ortprof/base/text.hpp"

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

int api_version_of(const std::string& version) {
  const std::vector<std::string> parts = split(version, '.');
  return parts.size() >= 2 && parts[0] == "1" ? parse_number<int>(parts[1]).value_or(0) : ORT_API_VERSION;
}

void require_of(const Runtime& runtime, int api_version, std::string_view feature) {
  if (api_version_of(runtime.version) >= api_version) return;
  fail("{} needs ONNX Runtime 1.{} or later, and {} is {}. Name another with --runtime.", feature,
       api_version, runtime.path, runtime.version);
}

Ort::Env start(const OrtApiBase& base, const Runtime& runtime, bool verbose) {
  require_of(runtime, kOldestApi, "ortprof");
  const OrtApi* api =
      base.GetApi(static_cast<uint32_t>(std::min(api_version_of(runtime.version), ORT_API_VERSION)));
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
      api_version_(api_version_of(runtime.version)) {}

void OrtLibrary::require(int api_version, std::string_view feature) const {
  require_of(runtime, api_version, feature);
}

void OrtLibrary::register_plugins(const std::vector<std::string>& paths) {
  for (const std::string& path : paths) {
    if (std::ranges::count(plugins_, path) > 0) continue;
    require(kPluginApi, "--plugin");
    open_for_reading(path);

    try {
      env.RegisterExecutionProviderLibrary(Path(path).stem().c_str(), std::filesystem::absolute(path));
    } catch (const Ort::Exception& error) {
      fail("--plugin {}: that does not load as a provider. ONNX Runtime says: {}", path, tidy_message(error));
    }
    plugins_.push_back(path);
  }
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
