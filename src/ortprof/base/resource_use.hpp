#pragma once

#include <cstdint>
#include <vector>

#include "ortprof/base/files.hpp"

namespace ortprof {

/// Makes an allocation fail, rather than the kernel kill something, once memory and `extra_bytes` run out.
void refuse_allocations_past_memory(uint64_t extra_bytes);

/// Of this process.
struct ResourceUse {
  uint64_t resident_bytes = 0;
  uint64_t peak_resident_bytes = 0;
  uint64_t mapped_bytes = 0;  ///< the part of the resident ones that is files, such as code
};
ResourceUse resource_use();

int thread_count();
/// The cores on which at least one of its threads may run.
int reachable_cores();

/// The CPU time of all threads of this process.
class CpuClock {
 public:
  /// Lists the threads, which is too slow to do at each reading.
  CpuClock();
  double seconds() const;

 private:
  std::vector<int> threads_;
};

/// How long the thread that made it has been ready to run but had no core. A reading takes about a
/// microsecond.
class WaitClock {
 public:
  WaitClock();
  double microseconds() const;

 private:
  Descriptor statistics_;
};

/// Time that this process's threads were ready to run but had no core.
double seconds_waiting_for_a_core();

}  // namespace ortprof
