#include "ortprof/worker/compile_cache.hpp"

#include <algorithm>

#include "ortprof/base/text.hpp"
#include "ortprof/profile/provider.hpp"
#include "ortprof/profile/session_settings.hpp"

namespace ortprof {
namespace fs = std::filesystem;
namespace {

constexpr const char* kContextSwitch = "ep.context_enable";
constexpr const char* kContextPath = "ep.context_file_path";

/// A provider's own key for its cache leaves out some of the settings that change the code.
std::string fingerprint(SessionSettings settings) {
  const SessionSettings usual;
  std::tie(settings.threads, settings.parallel, settings.arena, settings.memory_pattern) =
      std::tie(usual.threads, usual.parallel, usual.arena, usual.memory_pattern);
  std::erase_if(settings.config, [](const auto& entry) {
    return scope_of(entry.first) == ConfigScope::kRun ||
           contains_any(entry.first, {"_op.", "spinning", "dynamic_block_base", "denormal", "ep.context_"});
  });
  return std::to_string(std::hash<std::string>()(join_for_shell(to_flags(without_graph_capture(settings)))));
}

}  // namespace

CompileCache::CompileCache(const Runtime& runtime, const Job& job, bool is_compiled)
    : model_(job.model), settings_(job.session), folder_(Path(job.cache_folder) / fingerprint(job.session)) {
  if (is_compiled || !compiles_graph(settings_)) return;
  if (settings_.config.contains(kContextSwitch) && settings_.config.at(kContextSwitch) == "1") {
    const auto given = settings_.config.find(kContextPath);
    users_context_ = given != settings_.config.end() ? Path(given->second)
                                                     : Path(model_).replace_extension().concat("_ctx.onnx");
    if (job.create_only) return;
    std::erase_if(settings_.config, [](const auto& entry) {
      return entry.first == kContextSwitch || entry.first == kContextPath;
    });
  }
  fs::create_directories(folder_);
  for (ProviderRequest& provider : settings_.providers) {
    const ProviderFacts& facts = facts_of(provider.name);
    uses_context_ |= facts.cache == CompileCacheKind::kContextModel;
    if (facts.cache != CompileCacheKind::kFolder) continue;
    std::map<std::string, std::string> options = cache_options(facts, folder_, runtime.api_version());
    // OpenVINO compiles again, in silence, when it cannot read its cache. PyPI's build cannot on a CPU.
    may_compile_again_ |= options.empty() || facts.name == "OpenVINO";
    const auto is_given = [&](const auto& option) { return provider.options.contains(option.first); };
    if (std::ranges::any_of(options, is_given)) {
      const auto is_on = provider.options.find(std::string(facts.cache_switch_option));
      may_compile_again_ |=
          !facts.cache_switch_option.empty() &&
          (is_on == provider.options.end() || !is_one_of(lowercase(is_on->second), {"1", "true"}));
      continue;
    }
    provider.options.merge(options);
    uses_folder_ = true;
  }
}

std::pair<Path, SessionSettings> CompileCache::next_session() const {
  const bool writes_for_user = !users_context_.empty() && !fs::exists(users_context_);
  if (!writes_for_user && !uses_context_) return {model_, settings_};
  if (!writes_for_user && fs::exists(context_model())) return {context_model(), settings_};
  SessionSettings settings = settings_;
  settings.config[kContextSwitch] = "1";
  settings.config[kContextPath] = writes_for_user ? users_context_ : context_model();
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
