#pragma once

#include <vector>

#include "ortprof/profile/profile.hpp"

namespace ortprof {

/// ORT takes any config key, and ignores those that it does not know. This adds a note for each of them.
void note_unknown_config(const Runtime& runtime, const SessionSettings& settings, std::vector<Note>& notes);

}  // namespace ortprof
