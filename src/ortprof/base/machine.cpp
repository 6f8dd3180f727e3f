#include "ortprof/base/machine.hpp"

#include <fmt/format.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "ortprof/base/kernel_files.hpp"

namespace ortprof {
namespace {

/// This process's cgroup (v2) and those above it, any of which may hold a limit.
std::vector<Path> control_groups() {
  std::vector<Path> groups{"/sys/fs/cgroup"};
  for (const Path& part : Path(kernel_field("/proc/self/cgroup", "0::")).relative_path())
    groups.push_back(groups.back() / part);
  return groups;
}

std::optional<double> cpu_quota() {
  std::optional<double> least;
  const auto consider = [&](std::optional<double> quota, std::optional<double> period) {
    if (quota && period && *quota > 0) least = std::min(least.value_or(HUGE_VAL), *quota / *period);
  };
  for (const Path& group : control_groups()) {
    const std::string limit = kernel_field(group / "cpu.max");
    consider(number_in(limit, 0), number_in(limit, 1));
  }
  consider(number_in(kernel_field("/sys/fs/cgroup/cpu/cpu.cfs_quota_us")),
           number_in(kernel_field("/sys/fs/cgroup/cpu/cpu.cfs_period_us")));
  return least;
}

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
  auto available = static_cast<double>(kernel_bytes("/proc/meminfo", "MemAvailable"));
  const auto consider = [&](std::optional<double> limit, const std::string& used) {
    if (limit) available = std::min(available, std::max(0.0, *limit - number_in(used).value_or(0)));
  };
  for (const Path& group : control_groups()) {
    consider(number_in(kernel_field(group / "memory.max")), kernel_field(group / "memory.stat", "anon "));
  }
  consider(number_in(kernel_field("/sys/fs/cgroup/memory/memory.limit_in_bytes")),
           kernel_field("/sys/fs/cgroup/memory/memory.stat", "total_rss "));
  rlimit address_space{};
  if (::getrlimit(RLIMIT_AS, &address_space) == 0) consider(static_cast<double>(address_space.rlim_cur), "");
  return static_cast<uint64_t>(available);
}

}  // namespace ortprof
