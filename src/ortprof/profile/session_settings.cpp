#include "ortprof/profile/session_settings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

#include "ortprof/base/text.hpp"
#include "ortprof/profile/provider.hpp"
#include "ortprof/profile/provider_code.hpp"

namespace ortprof {
namespace {

using Lines = std::vector<std::string>;

/// Each setting in its three spellings.
struct Spellings {
  Lines flags;
  CodeLines before;  ///< the session is created
  CodeLines after;
  CodeLines of_runs;

  void add(const Lines& words, std::string in_python, std::string in_cpp) {
    flags.insert(flags.end(), words.begin(), words.end());
    before.add(std::move(in_python), std::move(in_cpp));
  }
};

std::string level_constant(OptLevel level) {
  if (level == OptLevel::kNone) return "ORT_DISABLE_ALL";
  std::string constant = "ORT_ENABLE_" + to_string(level);
  std::ranges::transform(constant, constant.begin(),
                         [](unsigned char letter) { return std::toupper(letter); });
  return constant;
}

void spell_config(const std::string& key, const std::string& value, Spellings& out) {
  out.flags.insert(out.flags.end(), {"--config", fmt::format("{}={}", key, value)});
  const ConfigScope scope = scope_of(key);
  if (scope == ConfigScope::kArena) {
    const int strategy = value == "1" ? 1 : 0;
    out.before.add(
        fmt::format(
            R"(ort.create_and_register_allocator(ort.OrtMemoryInfo("Cpu", ort.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, ort.OrtMemType.DEFAULT), ort.OrtArenaCfg(0, {}, -1, -1)))",
            strategy),
        fmt::format("env.CreateAndRegisterAllocator(Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, "
                    "OrtMemTypeDefault), Ort::ArenaCfg(0, {}, -1, -1));",
                    strategy));
    out.before.add(R"(options.add_session_config_entry("session.use_env_allocators", "1"))",
                   R"(options.AddConfigEntry("session.use_env_allocators", "1");)");
    return;
  }
  if (scope == ConfigScope::kDynamic) {
    out.after.add(
        fmt::format("session.set_ep_dynamic_options({{{:?}: {:?}}})", key, value),
        fmt::format(
            "{{ const char *key = {:?}, *value = {:?}; session.SetEpDynamicOptions(&key, &value, 1); }}", key,
            value));
    return;
  }
  if (scope != ConfigScope::kRun) {
    out.before.add(fmt::format("options.add_session_config_entry({:?}, {:?})", key, value),
                   fmt::format("options.AddConfigEntry({:?}, {:?});", key, value));
  }
  if (scope != ConfigScope::kSession) {
    out.of_runs.add(fmt::format("run_options.add_run_config_entry({:?}, {:?})", key, value),
                    fmt::format("run_options.AddConfigEntry({:?}, {:?});", key, value));
  }
}

Spellings spell(const SessionSettings& now, const SessionSettings& base, const Lines& denotations = {}) {
  Spellings out;
  if (now.providers != base.providers) {
    for (const ProviderRequest& provider : now.providers)
      out.flags.insert(out.flags.end(), {"--provider", to_string(provider)});
  }
  if (now.threads != base.threads) {
    out.add({"--threads", std::to_string(now.threads)},
            fmt::format("options.intra_op_num_threads = {}", now.threads),
            fmt::format("options.SetIntraOpNumThreads({});", now.threads));
  }
  if (now.parallel != base.parallel) {
    const char* mode = now.parallel > 0 ? "ORT_PARALLEL" : "ORT_SEQUENTIAL";
    out.add({"--parallel", std::to_string(now.parallel)},
            fmt::format("options.execution_mode = ort.ExecutionMode.{}; options.inter_op_num_threads = {}",
                        mode, now.parallel),
            fmt::format("options.SetExecutionMode({}).SetInterOpNumThreads({});", mode, now.parallel));
  }
  if (now.opt_level != base.opt_level) {
    const std::string level = level_constant(now.opt_level);
    out.add({"--opt-level", to_string(now.opt_level)},
            "options.graph_optimization_level = ort.GraphOptimizationLevel." + level,
            fmt::format("options.SetGraphOptimizationLevel({});", level));
  }
  if (now.arena != base.arena) {
    out.add({now.arena ? "--arena" : "--no-arena"},
            fmt::format("options.enable_cpu_mem_arena = {}", now.arena ? "True" : "False"),
            fmt::format("options.{}CpuMemArena();", now.arena ? "Enable" : "Disable"));
  }
  if (now.memory_pattern != base.memory_pattern) {
    out.add({now.memory_pattern ? "--memory-pattern" : "--no-memory-pattern"},
            fmt::format("options.enable_mem_pattern = {}", now.memory_pattern ? "True" : "False"),
            fmt::format("options.{}MemPattern();", now.memory_pattern ? "Enable" : "Disable"));
  }
  for (const auto& [key, value] : now.config) {
    if (!base.config.contains(key) || base.config.at(key) != value) spell_config(key, value, out);
  }
  for (const auto& [name, size] : now.fixed_dims) {
    if (base.fixed_dims.contains(name) && base.fixed_dims.at(name) == size) continue;
    const bool is_denotation = std::ranges::count(denotations, name) > 0;
    out.add({"--fix-dim", fmt::format("{}={}", name, size)},
            fmt::format("options.add_free_dimension_override_by_{}({:?}, {})",
                        is_denotation ? "denotation" : "name", name, size),
            fmt::format("Ort::ThrowOnError(Ort::GetApi().AddFreeDimensionOverride{}(options, {:?}, {}));",
                        is_denotation ? "" : "ByName", name, size));
  }
  for (const std::string& path : now.op_libraries == base.op_libraries ? Lines() : now.op_libraries) {
    out.add({"--op-library", path}, fmt::format("options.register_custom_ops_library({:?})", path),
            fmt::format("options.RegisterCustomOpsLibrary({:?});", path));
  }
  for (const std::string& path : now.plugins == base.plugins ? Lines() : now.plugins)
    out.flags.insert(out.flags.end(), {"--plugin", path});
  return out;
}

}  // namespace

std::string label_of(const std::vector<Coordinate>& coordinates) {
  std::string label;
  for (const Coordinate& each : coordinates)
    label += (label.empty() ? "" : " ") + each.name + "=" + each.text;
  return label;
}

Lines to_flags(const SessionSettings& settings, const SessionSettings& base) {
  return spell(settings, base).flags;
}

SessionSettings overlay(SessionSettings base, const SessionSettings& overrides,
                        const std::set<Setting>& restated) {
  const auto take = [&](Setting setting, auto member) {
    if (restated.contains(setting) || overrides.*member != SessionSettings().*member)
      base.*member = overrides.*member;
  };
  take(Setting::kThreads, &SessionSettings::threads);
  take(Setting::kParallel, &SessionSettings::parallel);
  take(Setting::kOptLevel, &SessionSettings::opt_level);
  take(Setting::kArena, &SessionSettings::arena);
  take(Setting::kMemoryPattern, &SessionSettings::memory_pattern);
  if (!overrides.providers.empty()) base.providers = overrides.providers;
  for (const auto& [key, value] : overrides.config) base.config[key] = value;
  for (const auto& [name, size] : overrides.fixed_dims) base.fixed_dims[name] = size;
  for (const auto list : {&SessionSettings::op_libraries, &SessionSettings::plugins}) {
    for (const std::string& path : overrides.*list) {
      if (std::ranges::count(base.*list, path) == 0) (base.*list).push_back(path);
    }
  }
  return base;
}

Lines override_flags(const SessionSettings& overrides, const std::set<Setting>& restated) {
  // Against this, each that is overridden differs.
  const SessionSettings unlike{
      .threads = -1,
      .parallel = -1,
      .opt_level = overrides.opt_level == OptLevel::kAll ? OptLevel::kNone : OptLevel::kAll,
      .arena = !overrides.arena,
      .memory_pattern = !overrides.memory_pattern};
  return to_flags(overlay(unlike, overrides, restated), unlike);
}

ConfigScope scope_of(std::string_view key) {
  if (key == kArenaGrowthKey) return ConfigScope::kArena;
  if (key.starts_with("ep.dynamic.")) return ConfigScope::kDynamic;
  const std::string_view family = key.substr(0, key.find('.'));
  if (is_one_of(family, {"session", "optimization", "mlas", "ep"})) return ConfigScope::kSession;
  return is_one_of(family, {"memory", "qnn", "gpu_graph_id", "disable_synchronize_execution_providers"})
             ? ConfigScope::kRun
             : ConfigScope::kSessionAndRun;
}

void CodeLines::add(std::string in_python, std::string in_cpp) {
  if (!in_python.empty()) python.push_back(std::move(in_python));
  cpp.push_back(std::move(in_cpp));
}

void CodeLines::add(const CodeLines& more) {
  python.insert(python.end(), more.python.begin(), more.python.end());
  cpp.insert(cpp.end(), more.cpp.begin(), more.cpp.end());
}

CodeLines to_statements(const SessionSettings& settings, const Session& measured) {
  const Spellings spellings = spell(settings, measured.settings, measured.denotations);
  CodeLines code = spellings.before;
  if (settings.providers != measured.settings.providers)
    code.add(spell_providers(settings, measured.runtime));
  code.add(spellings.after);
  code.add(spellings.of_runs);
  return code;
}

CodeLines to_program(const Session& session) {
  const SessionSettings& settings = session.settings;
  const Spellings spellings = spell(settings, {}, session.denotations);
  CodeLines code{{"import onnxruntime as ort", "options = ort.SessionOptions()"},
                 {"Ort::SessionOptions options;"}};
  const auto comment = [&](const std::string& text) { code.add("# " + text, "// " + text); };
  // A provider reads some options as it is appended, so it comes last, as in the worker.
  code.add(spellings.before);
  code.add(spell_providers(settings, session.runtime));
  code.add(fmt::format("session = ort.InferenceSession({:?}, options{})", session.model,
                       uses_plugin(settings, session.runtime) ? "" : ", providers=providers"),
           fmt::format("Ort::Session session(env, {:?}, options);", session.model));
  code.add(spellings.after);
  if (!spellings.of_runs.cpp.empty()) {
    comment("Give run_options to each run.");
    code.add("run_options = ort.RunOptions()", "Ort::RunOptions run_options;");
    code.add(spellings.of_runs);
  }
  if (captures_graph(settings)) {
    comment("Run it through one IO binding of tensors on the device, and write new inputs into those.");
  } else if (session.traffic.io_binding) {
    comment("Run it through an IO binding, with inputs and outputs that stay on the device.");
  }
  if (session.traffic.concurrency > 1)
    comment(fmt::format("Run it from {} threads at once.", session.traffic.concurrency));
  return code;
}

std::string join_for_shell(const Lines& words) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("-_.,=/:+@%").find(static_cast<char>(letter)) != std::string_view::npos;
  };
  Lines quoted;
  for (const std::string& word : words) {
    const bool plain = !word.empty() && std::ranges::all_of(word, is_plain);
    quoted.push_back(plain ? word : "'" + replace_all(word, "'", "'\\''") + "'");
  }
  return fmt::format("{}", fmt::join(quoted, " "));
}

}  // namespace ortprof
