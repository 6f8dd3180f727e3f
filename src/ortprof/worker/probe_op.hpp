#pragma once

#include <onnxruntime_cxx_api.h>

#include <utility>
#include <vector>

#include "ortprof/base/resource_use.hpp"
#include "ortprof/base/tick_counter.hpp"

namespace ortprof {

struct Firing {
  int64_t id;
  int64_t ticks;
};

/// What the scheduler says of a long gap before a firing.
struct LongGap {
  size_t firing;
  double waited_us;       ///< for a core
  int64_t reading_ticks;  ///< that it took to ask, which belong to no node
};

/// What the probes saw in one run.
class Firings {
 public:
  TickCounter counter;
  std::vector<Firing> all;
  std::vector<LongGap> long_gaps;

  void add(int64_t id) {
    const int64_t now = counter.now();
    all.push_back({id, now});
    if (now - std::exchange(last_ticks_, now) > kLongGapTicks) [[unlikely]]
      add_long_gap();
  }
  void clear() {
    all.clear();
    long_gaps.clear();
  }

 private:
  /// About 0.3 ms. No time slice is shorter, and asking then costs under 1%.
  static constexpr int64_t kLongGapTicks = 1'000'000;
  void add_long_gap();

  WaitClock waiting_;
  double waited_us_ = 0;
  int64_t last_ticks_ = 0;
};

/// The custom operator that notes the time. It must outlive each session that uses it.
class ProbeOp : private OrtCustomOp {
 public:
  ProbeOp();
  ProbeOp(const ProbeOp&) = delete;
  ProbeOp& operator=(const ProbeOp&) = delete;

  Ort::CustomOpDomain domain;
  mutable Firings firings;
};

}  // namespace ortprof
