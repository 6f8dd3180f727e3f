#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace ortprof {

/// What a deployment would set on ORT's SessionOptions. The defaults are ORT's.
struct SessionSettings {
  int threads = 0;                     ///< intra-op; 0 leaves it to ORT
  int parallel = 0;                    ///< inter-op threads of the parallel executor; 0 is sequential
  std::vector<std::string> providers;  ///< "NAME" or "NAME:key=value,...", in order of priority
  std::string opt_level = "all";
  bool arena = true;
  bool memory_pattern = true;
  std::map<std::string, std::string> config;
  std::map<std::string, int64_t> fixed_dims;  ///< by name or denotation
  std::vector<std::string> op_libraries;
  std::vector<std::string> plugins;  ///< paths of provider libraries

  bool operator==(const SessionSettings&) const = default;
};

/// The command-line words that turn `base` into `settings`.
std::vector<std::string> to_flags(const SessionSettings& settings, const SessionSettings& base = {});

/// The same, as statements on a SessionOptions named `options`.
std::vector<std::string> to_python(const SessionSettings& settings, const SessionSettings& base = {});
std::vector<std::string> to_cpp(const SessionSettings& settings, const SessionSettings& base = {});

/// Words as one line that a shell splits back into the same words.
std::string join_for_shell(const std::vector<std::string>& words);

}  // namespace ortprof
