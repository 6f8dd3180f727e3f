#include "ortprof/base/machine.hpp"

#include <fmt/format.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "ortprof/base/control_groups.hpp"
#include "ortprof/base/kernel_files.hpp"

namespace ortprof {
namespace {

Machine core_limits() {
  Machine machine;
  machine.logical_cores = static_cast<int>(::sysconf(_SC_NPROCESSORS_ONLN));
  cpu_set_t allowed;
  const bool known = ::sched_getaffinity(0, sizeof allowed, &allowed) == 0;
  machine.allowed_cores = known ? CPU_COUNT(&allowed) : machine.logical_cores;
  machine.cpu_quota = cpu_quota();
  return machine;
}

}  // namespace

int Machine::usable_cores() const {
  return std::max(
      1, cpu_quota ? std::min(allowed_cores, static_cast<int>(std::lround(*cpu_quota))) : allowed_cores);
}

int usable_cores() { return core_limits().usable_cores(); }

Machine describe_machine_briefly() {
  Machine machine = core_limits();
  machine.cpu = kernel_field("/proc/cpuinfo", "model name");
  utsname kernel{};
  ::uname(&kernel);
  machine.system = fmt::format("{} {}", kernel.sysname, kernel.machine);

  machine.memory_bytes = kernel_bytes("/proc/meminfo", "MemTotal");
  return machine;
}

uint64_t available_memory() {
  const double available = std::min(static_cast<double>(kernel_bytes("/proc/meminfo", "MemAvailable")),
                                    memory_left_in_groups().value_or(HUGE_VAL));
  rlimit address_space{RLIM_INFINITY, RLIM_INFINITY};
  ::getrlimit(RLIMIT_AS, &address_space);
  return std::min<uint64_t>(static_cast<uint64_t>(available), address_space.rlim_cur);
}

}  // namespace ortprof
