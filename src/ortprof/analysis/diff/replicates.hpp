#pragma once

#include <array>
#include <map>
#include <vector>

#include "ortprof/profile/profile.hpp"

namespace ortprof {

/// Runs that follow each other share their noise, so a replicate is a whole process or, where there are
/// too few of those, a block of runs.
struct Replicates {
  bool are_processes = false;
  std::vector<double> latency_us;  ///< from medians, so that a pause moves none
  std::vector<uint32_t> of_run;    ///< kNone unless the run's nodes count
  uint32_t count = 0;              ///< of those in `of_run`

  struct Part {
    double runs = 0;
    double usual_us = 0;  ///< of all those runs together
  };
  std::map<std::pair<uint32_t, Phase>, Part> parts;  ///< by session and phase
};

/// Latency is that of the runs with `instrument`. `took_turns` makes each process a replicate, however few.
Replicates take_replicates(const Profile& profile, Instrument instrument, bool took_turns);

/// Gives both sides one mix of sessions and phases, so that a longer answer does not pass for a slower model.
void weigh_alike(std::array<Replicates, 2>& sides);

}  // namespace ortprof
