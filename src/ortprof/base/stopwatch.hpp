#pragma once

#include <chrono>
#include <cstdint>

namespace ortprof {

using Clock = std::chrono::steady_clock;

inline double to_us(Clock::duration duration) {
  return std::chrono::duration<double, std::micro>(duration).count();
}

/// The cheapest clock that the processor has, in units of its own. A TickRate converts them.
inline int64_t ticks() {
#ifdef __x86_64__
  return static_cast<int64_t>(__builtin_ia32_rdtsc());
#else
  return Clock::now().time_since_epoch().count();
#endif
}

class Stopwatch {
 public:
  double microseconds() const { return to_us(Clock::now() - start_); }
  double seconds() const { return microseconds() / 1e6; }

 private:
  Clock::time_point start_ = Clock::now();
};

/// Measures the rate of `ticks` over its own life.
class TickRate {
 public:
  double microseconds_per_tick() const {
    return since_start_.microseconds() / static_cast<double>(ticks() - start_);
  }

 private:
  Stopwatch since_start_;
  int64_t start_ = ticks();
};

}  // namespace ortprof
