#pragma once

#include <cstdint>
#include <optional>
#include <string>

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

/// All but `physical_cores`, which takes a scan of the processor's topology.
Machine describe_machine_briefly();

/// The same as `Machine::usable_cores`, but cheap.
int usable_cores();

/// What can still be allocated, within the container's and this process's limits.
uint64_t available_memory();

}  // namespace ortprof
