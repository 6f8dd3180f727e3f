#pragma once

#include <vector>

#include "ortprof/profile/profile.hpp"

namespace ortprof {

/// Warns of drift, of a busy machine, and of a request rate that the model cannot keep up with.
void add_timing_notes(const Profile& measured, std::vector<Note>& notes);

/// A sentence to follow a verdict, or "".
std::string caveat_if_busy(const std::vector<Note>& notes);

}  // namespace ortprof
