#pragma once

#include <functional>
#include <optional>
#include <random>
#include <span>
#include <vector>

#include "ortprof/measure/block.hpp"

// Decides who runs when, and for how long. It reads no clock: all that it knows of time comes from the
// blocks.
namespace ortprof {

class Contestant {
 public:
  virtual ~Contestant() = default;
  virtual Block run(BlockRequest request) = 0;
};

/// What each contestant of a heat is owed: that many runs or, if there is a time, that time and at most those
/// runs.
struct Quota {
  uint32_t runs = UINT32_MAX;
  std::optional<double> seconds;
  uint32_t fewest_in_block = 1;

  /// Part `index` of `parts` equal ones.
  Quota part(uint32_t index, uint32_t parts) const;
};

/// Contestants that get the same blocks, on the same samples, in a shuffled order.
struct Heat {
  std::vector<Contestant*> contestants;
  Quota quota;
  Rotation rotation;
  uint32_t every = 1;  ///< rounds from one of its blocks to the next
  uint64_t next_turn = 0;
  std::function<void(size_t contestant, const Block&)> on_block;
};

class Scheduler {
 public:
  explicit Scheduler(uint32_t seed = std::random_device()()) : random_(seed) {}

  /// Spreads each heat's quota over the rounds, so that all meet the same noise. It stops early once
  /// `is_settled`, which it asks after each round, with the count of those done.
  void take_turns(std::span<Heat> heats, uint32_t rounds,
                  const std::function<bool(uint32_t)>& is_settled = {});
  /// The numbers below `count`, in a random order.
  std::vector<size_t> shuffled(size_t count);

 private:
  std::mt19937 random_;
};

/// How fast a contestant is, as far as is known.
struct Pace {
  double seconds_per_request = 0;  ///< at a rate, no less than the interval
  uint32_t samples = 1;
  bool needs_whole_passes = false;  ///< since the samples differ in weight

  /// As many samples as fit in that time, and at least `fewest`.
  Rotation rotation_within(double seconds, uint32_t fewest = 1) const;
  /// That time. Where samples take turns it becomes a count of whole passes, so that each sample weighs the
  /// same and all contestants get the same ones.
  Quota quota_for(double seconds, const Rotation& rotation) const;
  double seconds_of(const Quota& quota) const;
};

/// Blocks of about `block_seconds`, or of one request, within the limits and no more than the quota has runs.
uint32_t count_rounds(const Quota& quota, const Pace& pace, double block_seconds, uint32_t fewest,
                      uint32_t most);

/// The fresh pairs of processes for a comparison. More tell more than longer ones do, as long as starting
/// them is not most of the work.
uint32_t count_process_pairs(const Quota& quota, const Pace& pace, double seconds_to_start);

}  // namespace ortprof
