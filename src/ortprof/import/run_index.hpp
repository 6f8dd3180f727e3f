#pragma once

#include <vector>

#include "ortprof/import/event.hpp"
#include "ortprof/profile/profile.hpp"

namespace ortprof {

/// The complete runs of a trace, numbered by their start.
class RunIndex {
 public:
  /// `events` are in ORT's order. A run is incomplete if it covers one of `lost_times`, or ends
  /// after `trusted_until`.
  RunIndex(const Events& events, size_t threads, std::vector<int64_t> lost_times, int64_t trusted_until);

  /// For the last `model_run` event not yet asked about: its run, or kNone if that is incomplete.
  uint32_t pop_last_event();
  /// The last run that started by `time_us`, or kNone.
  uint32_t started_by(int64_t time_us) const;
  /// The run to which a node belongs if it ran on a pool thread, in parallel mode. Else kNone.
  uint32_t adopt(const Event& node, bool file_is_cut);

  std::vector<Run> runs;
  size_t node_events = 0;
  uint32_t dropped = 0;
  bool has_pool_threads = false;
  bool adopted_any = false;
  bool adopted_by_guess = false;

 private:
  void find_pool_threads(const std::vector<uint32_t>& first_node);

  std::vector<uint32_t> run_of_event_;
  std::vector<bool> has_own_nodes_;
  std::vector<bool> is_caller_;
  std::vector<int64_t> lost_times_;
};

}  // namespace ortprof
