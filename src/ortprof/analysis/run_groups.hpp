#pragma once

#include "ortprof/analysis/report.hpp"

namespace ortprof {

/// Sets a report's sessions, phases and samples.
void add_run_groups(Report& report);

/// Of the counted runs, by their weights.
Summary summarize_latency(const Profile& profile);

/// A profile's runs of one session and phase.
struct Part {
  std::string name;
  std::vector<uint32_t> runs;
};

/// Those that have counted runs, by session and then by phase. Empty if all runs are of one kind, unless they
/// are a program's.
std::vector<Part> parts_of(const Profile& profile);

}  // namespace ortprof
