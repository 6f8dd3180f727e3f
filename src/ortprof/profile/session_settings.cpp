#include "ortprof/profile/session_settings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

#include "ortprof/base/text.hpp"
#include "ortprof/profile/provider.hpp"

namespace ortprof {
namespace {

using Lines = std::vector<std::string>;

/// Each setting in its three spellings.
struct Spellings {
  Lines flags;
  Lines python;
  Lines cpp;

  void add(const Lines& words, std::string in_python, std::string in_cpp) {
    flags.insert(flags.end(), words.begin(), words.end());
    python.push_back(std::move(in_python));
    cpp.push_back(std::move(in_cpp));
  }
};

std::string level_constant(OptLevel level) {
  if (level == OptLevel::kNone) return "ORT_DISABLE_ALL";
  std::string constant = "ORT_ENABLE_" + to_string(level);
  std::ranges::transform(constant, constant.begin(),
                         [](unsigned char letter) { return std::toupper(letter); });
  return constant;
}

void spell_provider(const ProviderRequest& provider, Spellings& out) {
  const std::string name = full_provider_name(provider.name);
  Lines in_python;
  Lines in_cpp;
  for (const auto& [key, value] : provider.options) {
    in_python.push_back(fmt::format("{:?}: {:?}", key, value));
    in_cpp.push_back(fmt::format("{{{:?}, {:?}}}", key, value));
  }
  const std::string pairs = fmt::format("{{{}}}", fmt::join(in_cpp, ", "));
  const std::string brief = short_provider_name(name);
  std::string statement = fmt::format("options.AppendExecutionProvider({:?}, {});", name, pairs);
  if (name == kCpuProvider) statement = "// The CPU provider is always there.";
  if (brief == "OpenVINO") statement = fmt::format("options.AppendExecutionProvider_OpenVINO_V2({});", pairs);
  if (brief == "CUDA" || brief == "Tensorrt") {
    statement = fmt::format(
        "{{ Ort::{0}ProviderOptions ep; ep.Update({1}); options.AppendExecutionProvider_{0}_V2(*ep); }}",
        brief == "CUDA" ? "CUDA" : "TensorRT", pairs);
  }
  out.add({"--provider", to_string(provider)},
          fmt::format("providers.append(({:?}, {{{}}}))", name, fmt::join(in_python, ", ")), statement);
}

Spellings spell(const SessionSettings& now, const SessionSettings& base) {
  Spellings out;
  if (now.providers != base.providers) {
    for (const ProviderRequest& provider : now.providers) spell_provider(provider, out);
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
    if (base.config.contains(key) && base.config.at(key) == value) continue;
    out.add({"--config", fmt::format("{}={}", key, value)},
            fmt::format("options.add_session_config_entry({:?}, {:?})", key, value),
            fmt::format("options.AddConfigEntry({:?}, {:?});", key, value));
  }
  for (const auto& [name, size] : now.fixed_dims) {
    if (base.fixed_dims.contains(name) && base.fixed_dims.at(name) == size) continue;
    out.add({"--fix-dim", fmt::format("{}={}", name, size)},
            fmt::format("options.add_free_dimension_override_by_name({:?}, {})", name, size),
            fmt::format("options.AddFreeDimensionOverrideByName({:?}, {});", name, size));
  }
  for (const std::string& path : now.op_libraries == base.op_libraries ? Lines() : now.op_libraries) {
    out.add({"--op-library", path}, fmt::format("options.register_custom_ops_library({:?})", path),
            fmt::format("options.RegisterCustomOpsLibrary({:?});", path));
  }
  for (const std::string& path : now.plugins == base.plugins ? Lines() : now.plugins) {
    out.add({"--plugin", path}, fmt::format("ort.register_execution_provider_library({0:?}, {0:?})", path),
            fmt::format("env.RegisterExecutionProviderLibrary({0:?}, {0:?});", path));
  }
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
Lines to_python(const SessionSettings& settings, const SessionSettings& base) {
  return spell(settings, base).python;
}
Lines to_cpp(const SessionSettings& settings, const SessionSettings& base) {
  return spell(settings, base).cpp;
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
