#pragma once

#include <vector>

#include "ortprof/profile/profile.hpp"

namespace ortprof {

/// Runs that follow each other share their noise, so a sample is a whole process or, where there are
/// too few of those, a block of runs.
struct Samples {
  bool are_processes = false;
  std::vector<double> latency_us;       ///< medians, so that a pause moves none
  std::vector<uint32_t> sample_of_run;  ///< for each profiled run; kNone if it does not count
  std::vector<double> runs_in_sample;
};

/// With `profiled`, latency is that of the runs under the profiler.
Samples take_samples(const Profile& profile, bool profiled);

/// Whether the two took turns, process by process.
bool were_paired(const Profile& a, const Profile& b);

}  // namespace ortprof
