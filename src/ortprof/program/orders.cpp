#include "ortprof/program/orders.hpp"

#include <algorithm>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/measure/subject.hpp"
#include "ortprof/profile/provider.hpp"
#include "ortprof/profile/session_settings.hpp"

namespace ortprof {
namespace fs = std::filesystem;
using recording::below;
using recording::Facts;
using recording::value_of;
namespace {

/// ORT's numbers, in the order of OptLevel.
constexpr std::array kOptLevels{0, 1, 2, 3, 99};

std::string digit(bool is_on) { return is_on ? "1" : "0"; }

Facts settings_to_set(const RunOptions& options) {
  const SessionSettings& settings = options.session;
  const SessionSettings usual;
  const auto is_set = [&](Setting setting, auto member) {
    return options.restated.contains(setting) || settings.*member != usual.*member;
  };
  Facts facts;
  if (is_set(Setting::kThreads, &SessionSettings::threads))
    facts["threads"] = std::to_string(settings.threads);
  if (is_set(Setting::kParallel, &SessionSettings::parallel))
    facts.insert({{"parallel", digit(settings.parallel > 0)},
                  {"inter_op_threads", std::to_string(settings.parallel)}});
  if (is_set(Setting::kOptLevel, &SessionSettings::opt_level))
    facts["opt_level"] = std::to_string(kOptLevels.at(static_cast<size_t>(settings.opt_level)));
  if (is_set(Setting::kArena, &SessionSettings::arena)) facts["arena"] = digit(settings.arena);
  if (is_set(Setting::kMemoryPattern, &SessionSettings::memory_pattern))
    facts["memory_pattern"] = digit(settings.memory_pattern);
  for (const auto& [key, value] : settings.config) facts["config:" + key] = value;
  for (const auto& [name, size] : settings.fixed_dims)
    facts[(name.starts_with("DATA_") ? "denotation:" : "dim:") + name] = std::to_string(size);
  for (const std::string& library : settings.op_libraries)
    facts["op_library:" + fs::canonical(library).string()];
  for (size_t at = 0; const ProviderRequest& provider : settings.providers) {
    const std::string place = "provider:" + std::to_string(at++);
    facts[place] = full_provider_name(provider.name);
    for (const auto& [key, value] : provider.options) facts[place + ":" + key] = value;
  }
  return facts;
}

SessionSettings settings_from(const Facts& facts) {
  const auto number = [&](const char* key, int usual) {
    return parse_number<int>(value_of(facts, key)).value_or(usual);
  };
  SessionSettings settings{.threads = number(facts.contains("shared_pool") ? "shared_pool" : "threads", 0),
                           .arena = number("arena", 1) != 0,
                           .memory_pattern = number("memory_pattern", 1) != 0};
  if (number("parallel", 0) != 0)
    settings.parallel = number("inter_op_threads", 0) > 0 ? number("inter_op_threads", 0) : usable_cores();
  settings.opt_level = static_cast<OptLevel>(
      std::ranges::lower_bound(kOptLevels, std::min(number("opt_level", 99), 99)) - kOptLevels.begin());
  for (const auto& [key, value] : below(facts, "config:")) settings.config[key] = value;
  for (const char* kind : {"dim:", "denotation:"}) {
    for (const auto& [name, size] : below(facts, kind))
      settings.fixed_dims[name] = parse_number<int64_t>(size).value_or(0);
  }
  for (const auto& [library, unused] : below(facts, "op_library:")) settings.op_libraries.push_back(library);
  const Facts providers = below(facts, "provider:");
  for (const auto& [place, name] : providers) {
    const Facts own = below(providers, place + ":");
    if (!contains(place, ":") && !same_provider(name, kCpuProvider))
      settings.providers.push_back(
          {lowercase(short_provider_name(full_provider_name(name))), {own.begin(), own.end()}});
  }
  return settings;
}

}  // namespace

void check_fits_program(const RunOptions& options) {
  check_fits_workload(options);
  const SessionSettings& settings = options.session;
  if (options.traffic != Traffic() || !options.thread_counts.empty() || !options.concurrencies.empty() ||
      options.warmup)
    fail<UsageError>(
        "a program makes its own requests. Leave out --concurrency, --rate, --io-binding, --warmup and lists "
        "of values.");
  if (!options.runtime.empty() || !settings.plugins.empty())
    fail<UsageError>(
        "a program loads its own ONNX Runtime. Leave out --runtime and --plugin, or give them to a kept "
        "workload.");
  if (std::ranges::any_of(settings.providers,
                          [](const ProviderRequest& provider) { return lowercase(provider.name) == "auto"; }))
    fail<UsageError>("--provider auto: name the provider that the program is to take.");
  for (const auto& [key, value] : settings.config) {
    if (scope_of(key) == ConfigScope::kRun || scope_of(key) == ConfigScope::kDynamic)
      fail<UsageError>(
          "--config {}: only the options of a program's sessions can be overridden, and not those of its "
          "runs.",
          key);
  }
  for (const std::string& library : settings.op_libraries) open_for_reading(library);
}

Facts orders_for(const RunOptions& options) {
  Facts orders;
  for (const auto& [key, value] : settings_to_set(options)) orders["set:" + key] = value;
  // A word means a file if there is one, and else a name.
  const auto resolve = [&](const std::string& word) {
    std::error_code absent;
    if (!fs::is_regular_file(word, absent)) return word;
    orders["known:" + fs::canonical(word).string()];
    return fs::canonical(word).string();
  };
  if (!options.only_session.empty()) orders["session"] = resolve(options.only_session);
  for (const auto& [old, replacement] : options.replacements)
    orders["replace:" + resolve(old)] = fs::absolute(replacement);
  for (const std::string& word : options.command) {
    if (word.ends_with(".onnx") || word.ends_with(".ort"))
      resolve(word.substr(word.starts_with('-') ? word.find('=') + 1 : 0));
  }
  return orders;
}

Session session_from(const Facts& facts) {
  Session session{.name = value_of(facts, "name"),
                  .model = facts.contains("model") ? facts.at("model") : "(in memory)",
                  .model_hash = value_of(facts, "hash"),
                  .settings = settings_from(facts),
                  .runtime = {value_of(facts, "version"), value_of(facts, "library")},
                  .machine = describe_machine_briefly(),
                  .created_at = value_of(facts, "site"),
                  .shares_pool = facts.contains("shared_pool")};
  session.threads = session.settings.threads;
  for (const ProviderRequest& provider : session.settings.providers)
    session.runtime.providers.push_back(full_provider_name(provider.name));
  session.runtime.providers.emplace_back(kCpuProvider);
  for (const auto& [name, unused] : below(facts, "unavailable:"))
    session.unavailable_providers.push_back(full_provider_name(name));
  return session;
}

}  // namespace ortprof
