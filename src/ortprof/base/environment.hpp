#pragma once

#include <optional>
#include <string>

#include "ortprof/base/files.hpp"

namespace ortprof {

/// Empty if the variable is not set.
std::string environment_variable(const char* name);
void set_environment_variable(const char* name, const char* value);

/// Loads a shared library for the life of the process, and finds a symbol in it.
void* load_symbol(const Path& library, const char* name);

bool try_to_load(const Path& library);

/// The width of the terminal on a descriptor, if it is one.
std::optional<int> terminal_width(int descriptor);

}  // namespace ortprof
