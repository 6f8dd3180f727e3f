#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "ortprof/profile/settings.hpp"

namespace ortprof {

/// The command-line words that turn `base` into `settings`.
std::vector<std::string> to_flags(const SessionSettings& settings, const SessionSettings& base = {});

/// The same, as statements on a SessionOptions named `options`.
std::vector<std::string> to_python(const SessionSettings& settings, const SessionSettings& base = {});
std::vector<std::string> to_cpp(const SessionSettings& settings, const SessionSettings& base = {});

/// Words as one line that a shell splits back into the same words.
std::string join_for_shell(const std::vector<std::string>& words);

}  // namespace ortprof
