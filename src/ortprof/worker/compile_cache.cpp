#include "ortprof/worker/compile_cache.hpp"

#include <algorithm>

#include "ortprof/profile/provider.hpp"
#include "ortprof/profile/session_settings.hpp"

namespace ortprof {
namespace fs = std::filesystem;
namespace {

constexpr const char* kContextSwitch = "ep.context_enable";

/// A provider's own key for its cache leaves out some of the settings that change the code.
std::string fingerprint(SessionSettings settings) {
  const SessionSettings usual;
  std::tie(settings.threads, settings.parallel, settings.arena, settings.memory_pattern) =
      std::tie(usual.threads, usual.parallel, usual.arena, usual.memory_pattern);
  return std::to_string(std::hash<std::string>()(join_for_shell(to_flags(without_graph_capture(settings)))));
}

}  // namespace

bool compiles_graph(const SessionSettings& settings) {
  return std::ranges::any_of(
      settings.providers, [](const ProviderRequest& provider) { return facts_of(provider.name).compiles(); });
}

CompileCache::CompileCache(const Runtime& runtime, const Job& job)
    : model_(job.model), settings_(job.session), folder_(Path(job.cache_folder) / fingerprint(job.session)) {
  // ORT refuses to write the user's own EP context a second time.
  may_compile_again_ =
      settings_.config.contains(kContextSwitch) && settings_.config.at(kContextSwitch) == "1";
  if (may_compile_again_ || !compiles_graph(settings_)) return;
  fs::create_directories(folder_);
  for (ProviderRequest& provider : settings_.providers) {
    const ProviderFacts& facts = facts_of(provider.name);
    uses_context_ |= facts.cache == CompileCacheKind::kContextModel;
    if (facts.cache != CompileCacheKind::kFolder) continue;
    std::map<std::string, std::string> options = cache_options(facts, folder_, runtime.api_version());
    // OpenVINO compiles again, in silence, when it cannot read its cache. PyPI's build cannot on a CPU.
    may_compile_again_ |= options.empty() || facts.name == "OpenVINO";
    const auto is_given = [&](const auto& option) { return provider.options.contains(option.first); };
    if (options.empty() || std::ranges::any_of(options, is_given)) continue;
    provider.options.merge(options);
    uses_folder_ = true;
  }
}

std::pair<Path, SessionSettings> CompileCache::next_session() const {
  if (!uses_context_) return {model_, settings_};
  if (fs::exists(context_model())) return {context_model(), settings_};
  SessionSettings settings = settings_;
  settings.config[kContextSwitch] = "1";
  settings.config["ep.context_file_path"] = context_model();
  return {model_, settings};
}

bool CompileCache::is_ready() const {
  return !may_compile_again_ && (!uses_context_ || fs::exists(context_model())) &&
         (!uses_folder_ || !fs::is_empty(folder_));
}

bool CompileCache::give_up_context() {
  may_compile_again_ |= uses_context_;
  return std::exchange(uses_context_, false);
}

}  // namespace ortprof
