#pragma once

#include "ortprof/base/stopwatch.hpp"

namespace ortprof {

/// The cheapest clock that runs at a steady rate, in units of its own.
class TickCounter {
 public:
  TickCounter();

  int64_t now() const {
#ifdef __x86_64__
    if (has_steady_counter_) [[likely]]
      return static_cast<int64_t>(__builtin_ia32_rdtsc());
#endif
    return Clock::now().time_since_epoch().count();
  }

  /// Measured over its own life.
  double microseconds_per_tick() const {
    return since_start_.microseconds() / static_cast<double>(now() - start_);
  }

 private:
  bool has_steady_counter_;
  Stopwatch since_start_;
  int64_t start_ = now();
};

}  // namespace ortprof
