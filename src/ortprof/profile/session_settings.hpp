#pragma once

#include <set>
#include <string>
#include <vector>

#include "ortprof/profile/profile.hpp"

namespace ortprof {

/// Where ORT reads a config entry. It passes over a key that it does not know, so an unknown one goes to
/// both.
enum class ConfigScope : uint8_t { kSession, kRun, kSessionAndRun, kDynamic, kArena };
/// 1 makes the CPU arena grow by what is asked for, and not by powers of two. Only an arena of the
/// environment's takes it.
inline constexpr const char* kArenaGrowthKey = "arena.extend_strategy";
ConfigScope scope_of(std::string_view key);

/// The command-line words that turn `base` into `settings`.
std::vector<std::string> to_flags(const SessionSettings& settings, const SessionSettings& base = {});

/// `base`, with all that `overrides` set: what differs from ORT's defaults, and what is `restated`.
SessionSettings overlay(SessionSettings base, const SessionSettings& overrides,
                        const std::set<Setting>& restated);
std::vector<std::string> override_flags(const SessionSettings& overrides, const std::set<Setting>& restated);

struct CodeLines {
  std::vector<std::string> python, cpp;

  void add(std::string in_python, std::string in_cpp);
  void add(const CodeLines& more);
};

/// The statements that turn the settings of `measured` into `settings`, on its release of ORT. They act on
/// `options`, `run_options`, `session`, C++'s `env` and Python's `providers`.
CodeLines to_statements(const SessionSettings& settings, const Session& measured);

/// All the lines that create the session.
CodeLines to_program(const Session& session);

/// Words as one line that a shell splits back into the same words.
std::string join_for_shell(const std::vector<std::string>& words);

}  // namespace ortprof
