#pragma once

#include <vector>

#include "ortprof/profile/profile.hpp"

namespace ortprof {

/// The order in which samples take turns. If there is no time for all, those that do are spread evenly over
/// them.
struct Rotation {
  uint32_t samples = 1;
  uint32_t in_turn = 1;

  uint32_t sample_at(uint64_t turn) const {
    return static_cast<uint32_t>(turn % in_turn * samples / in_turn);
  }
};

/// Runs until it has both `min_runs` and `seconds`, or else `max_runs`.
struct BlockRequest {
  uint32_t min_runs = 1;
  uint32_t max_runs = UINT32_MAX;
  double seconds = 0;
  double settle_seconds = 0;  ///< of untimed runs first, to refill the caches after a pause
  Traffic traffic;
  Rotation rotation;
  uint64_t first_turn = 0;
};

/// Runs that follow each other in one process.
struct Block {
  std::vector<float> latency_us;
  std::vector<uint32_t> samples;  ///< of each run; empty if there is only one
  Usage usage;
  ProcessMemory memory;
  double median_run_us = 0;  ///< without the wait in a queue

  std::vector<double> weights;  ///< of each sample, if they differ

  /// The median, or the mean of each sample's.
  double typical_us() const;
};

}  // namespace ortprof
