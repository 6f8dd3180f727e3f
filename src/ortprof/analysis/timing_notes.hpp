#pragma once

#include <vector>

#include "ortprof/analysis/report.hpp"
#include "ortprof/profile/profile.hpp"

namespace ortprof {

/// Warns of drift, of a busy machine, and of a request rate that the model cannot keep up with.
void add_timing_notes(Report& report, const Session& measurement);

/// Warns of each session or phase whose replay took another time than the program's runs.
void add_replay_notes(Report& report);

/// A sentence to follow a verdict, or "".
std::string caveat_if_busy(const std::vector<Note>& notes);

}  // namespace ortprof
