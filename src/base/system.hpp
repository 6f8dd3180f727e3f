#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "ortprof/base/files.hpp"

namespace ortprof {

struct Machine {
  std::string cpu;
  std::string system;
  int logical_cores = 0;
  int physical_cores = 0;
  int allowed_cores = 0;            ///< by the affinity mask
  std::optional<double> cpu_quota;  ///< of the container, in cores
  uint64_t memory_bytes = 0;

  /// How many threads can run at once without being throttled.
  int usable_cores() const;
  bool operator==(const Machine&) const = default;
};

Machine describe_machine();

/// The same as `describe_machine().usable_cores()`, but cheap.
int usable_cores();

/// What can still be allocated, within the container's and this process's limits.
uint64_t available_memory();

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

/// Empty if the variable is not set.
std::string environment_variable(const char* name);
void set_environment_variable(const char* name, const char* value);

/// Loads a shared library for the life of the process, and finds a symbol in it.
void* load_symbol(const Path& library, const char* name);

/// The width of the terminal on a descriptor, if it is one.
std::optional<int> terminal_width(int descriptor);

}  // namespace ortprof
