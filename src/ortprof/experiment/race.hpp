#pragma once

#include "ortprof/measure/latency_runner.hpp"
#include "ortprof/stats/figures.hpp"

namespace ortprof {

struct Race {
  double block_seconds = 0.015;
  double (*metric)(const Block&) = [](const Block& block) { return block.typical_us(); };
  double seconds = 1;
  /// It ends early once the gain is surely above or below this.
  std::optional<double> gain_to_beat;
};

struct RaceResult {
  Ratio gain;           ///< of the rival, by the metric
  double slowdown = 1;  ///< its latency over the holder's
};

/// Lets two processes take turns on the same few samples. Unlike a diff, it
/// holds the luck of those two processes.
RaceResult race(LatencyRunner& rival, LatencyRunner& holder, const Race& rules);

/// So few that each block of a race can hold them all.
Rotation samples_for_race(const LatencyRunner& runner, double block_seconds);

}  // namespace ortprof
