#pragma once

#include "ortprof/profile/session_settings.hpp"

namespace ortprof {

/// The statements that give `options` these providers, by the calls that the worker makes on that runtime.
CodeLines spell_providers(const SessionSettings& settings, const Runtime& runtime);

/// Whether they go through Python's `options`, and not its list `providers`. ORT takes only one of the two.
bool uses_plugin(const SessionSettings& settings, const Runtime& runtime);

}  // namespace ortprof
