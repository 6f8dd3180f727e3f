#pragma once

#include <chrono>
#include <cstdint>

namespace ortprof {

using Clock = std::chrono::steady_clock;

inline double to_us(Clock::duration duration) {
  return std::chrono::duration<double, std::micro>(duration).count();
}

class Stopwatch {
 public:
  double microseconds() const { return to_us(Clock::now() - start_); }
  double seconds() const { return microseconds() / 1e6; }

 private:
  Clock::time_point start_ = Clock::now();
};

}  // namespace ortprof
