#include "ortprof/base/system.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <set>
#include <vector>

#include "ortprof/base/error.hpp"
#include "ortprof/base/text.hpp"

namespace ortprof {
namespace {

/// The text after `key` on the first line that starts with it, as in /proc.
std::string field(const Path& file, std::string_view key = "") {
  std::ifstream lines(file);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(key)) return std::string(trim(std::string_view(line).substr(key.size()), " \t:"));
  }
  return "";
}

std::optional<double> number_in(const std::string& text, size_t word = 0) {
  const auto words = split(text, ' ');
  return word < words.size() ? parse_number<double>(words[word]) : std::nullopt;
}

uint64_t kibibytes(const Path& file, std::string_view key) {
  return static_cast<uint64_t>(number_in(field(file, key)).value_or(0)) * 1024;
}

/// This process's cgroup (v2) and those above it, any of which may hold a limit.
std::vector<Path> control_groups() {
  std::vector<Path> groups{"/sys/fs/cgroup"};
  for (const Path& part : Path(field("/proc/self/cgroup", "0::")).relative_path())
    groups.push_back(groups.back() / part);
  return groups;
}

std::optional<double> cpu_quota() {
  std::optional<double> least;
  const auto consider = [&](std::optional<double> quota, std::optional<double> period) {
    if (quota && period && *quota > 0) least = std::min(least.value_or(HUGE_VAL), *quota / *period);
  };
  for (const Path& group : control_groups()) {
    const std::string limit = field(group / "cpu.max");
    consider(number_in(limit, 0), number_in(limit, 1));
  }
  consider(number_in(field("/sys/fs/cgroup/cpu/cpu.cfs_quota_us")),
           number_in(field("/sys/fs/cgroup/cpu/cpu.cfs_period_us")));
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

Machine describe_machine() {
  Machine machine = core_limits();
  machine.cpu = field("/proc/cpuinfo", "model name");
  utsname kernel{};
  ::uname(&kernel);
  machine.system = fmt::format("{} {}", kernel.sysname, kernel.machine);
  std::set<std::string> cores;
  for (int cpu = 0; cpu < machine.logical_cores; ++cpu) {
    cores.insert(field(fmt::format("/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list", cpu)));
  }
  machine.physical_cores = cores.contains("") ? machine.logical_cores : static_cast<int>(cores.size());
  machine.memory_bytes = kibibytes("/proc/meminfo", "MemTotal");
  return machine;
}

uint64_t available_memory() {
  auto available = static_cast<double>(kibibytes("/proc/meminfo", "MemAvailable"));
  const auto consider = [&](std::optional<double> limit, const std::string& used) {
    if (limit) available = std::min(available, std::max(0.0, *limit - number_in(used).value_or(0)));
  };
  for (const Path& group : control_groups()) {
    consider(number_in(field(group / "memory.max")), field(group / "memory.stat", "anon "));
  }
  consider(number_in(field("/sys/fs/cgroup/memory/memory.limit_in_bytes")),
           field("/sys/fs/cgroup/memory/memory.stat", "total_rss "));
  rlimit address_space{};
  if (::getrlimit(RLIMIT_AS, &address_space) == 0) consider(static_cast<double>(address_space.rlim_cur), "");
  return static_cast<uint64_t>(available);
}

void refuse_allocations_past_memory(uint64_t extra_bytes) {
  rlimit limit{};
  ::getrlimit(RLIMIT_DATA, &limit);
  limit.rlim_cur = std::min<rlim_t>(
      limit.rlim_cur, kibibytes("/proc/self/status", "VmData") + available_memory() + extra_bytes);
  ::setrlimit(RLIMIT_DATA, &limit);
}

double cpu_seconds() {
  timespec used{};
  ::clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
  return static_cast<double>(used.tv_sec) + static_cast<double>(used.tv_nsec) / 1e9;
}

ResourceUse resource_use() {
  // Unlike getrusage's peak, VmHWM does not inherit the parent's.
  return {kibibytes("/proc/self/status", "VmRSS"), kibibytes("/proc/self/status", "VmHWM")};
}

int thread_count() { return static_cast<int>(number_in(field("/proc/self/status", "Threads")).value_or(1)); }

double seconds_waiting_for_a_core() {
  double nanoseconds = 0;
  std::error_code absent;
  for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task", absent)) {
    nanoseconds += number_in(field(thread.path() / "schedstat"), 1).value_or(0);
  }
  return nanoseconds / 1e9;
}

std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

void set_environment_variable(const char* name, const char* value) { ::setenv(name, value, 1); }

void* load_symbol(const Path& library, const char* name) {
  void* handle = ::dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* symbol = handle != nullptr ? ::dlsym(handle, name) : nullptr;
  if (symbol == nullptr) fail("{}", ::dlerror());
  return symbol;
}

std::optional<int> terminal_width(int descriptor) {
  winsize size{};
  if (::ioctl(descriptor, TIOCGWINSZ, &size) != 0) return std::nullopt;
  return size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace ortprof
