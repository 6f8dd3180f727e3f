#pragma once

#include "ortprof/analysis/report.hpp"

namespace ortprof {

/// Sets a report's sessions, phases and samples.
void add_run_groups(Report& report);

/// A profile's runs of one session and phase.
struct Part {
  std::string name;
  std::vector<uint32_t> runs;
};

/// Those that have counted runs, by session and then by phase.
std::vector<Part> parts_of(const Profile& profile);

}  // namespace ortprof
