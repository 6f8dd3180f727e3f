#pragma once

#include <cstdint>

namespace ortprof {

/// Makes an allocation fail, rather than the kernel kill something, once memory and `extra_bytes` run out.
void refuse_allocations_past_memory(uint64_t extra_bytes);

/// Of this process.
struct ResourceUse {
  uint64_t resident_bytes = 0;
  uint64_t peak_resident_bytes = 0;
};
ResourceUse resource_use();
double cpu_seconds();
int thread_count();

/// Time that this process's threads were ready to run but had no core.
double seconds_waiting_for_a_core();

}  // namespace ortprof
