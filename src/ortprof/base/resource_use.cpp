#include "ortprof/base/resource_use.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <ctime>

#include "ortprof/base/kernel_files.hpp"
#include "ortprof/base/machine.hpp"
#include "ortprof/base/text.hpp"

namespace ortprof {
namespace {

std::vector<int> list_threads() {
  std::vector<int> threads;
  std::error_code absent;
  for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task", absent))
    threads.push_back(parse_number<int>(thread.path().filename().string()).value_or(0));
  return threads;
}

}  // namespace

void refuse_allocations_past_memory(uint64_t extra_bytes) {
  rlimit limit{};
  ::getrlimit(RLIMIT_DATA, &limit);
  limit.rlim_cur = std::min<rlim_t>(
      limit.rlim_cur, kernel_bytes("/proc/self/status", "VmData") + available_memory() + extra_bytes);
  ::setrlimit(RLIMIT_DATA, &limit);
}

int reachable_cores() {
  cpu_set_t all{};
  for (const int thread : list_threads()) {
    if (cpu_set_t own; ::sched_getaffinity(thread, sizeof own, &own) == 0) CPU_OR(&all, &all, &own);
  }
  return CPU_COUNT(&all);
}

CpuClock::CpuClock() : threads_(list_threads()) {}

double CpuClock::seconds() const {
  timespec used{};
  // The kernel adds a running thread's time to the process's only at a tick, or when its own clock is read.
  constexpr unsigned kThreadSchedulerClock = 6;
  for (const int thread : threads_)
    ::clock_gettime(static_cast<clockid_t>(~static_cast<unsigned>(thread) << 3 | kThreadSchedulerClock),
                    &used);
  ::clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
  return static_cast<double>(used.tv_sec) + static_cast<double>(used.tv_nsec) / 1e9;
}

ResourceUse resource_use() {
  // Unlike getrusage's peak, VmHWM does not inherit the parent's.
  return {kernel_bytes("/proc/self/status", "VmRSS"), kernel_bytes("/proc/self/status", "VmHWM"),
          kernel_bytes("/proc/self/status", "RssFile")};
}

int thread_count() {
  return static_cast<int>(number_in(kernel_field("/proc/self/status", "Threads")).value_or(1));
}

WaitClock::WaitClock() : statistics_(::open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC)) {}

double WaitClock::microseconds() const {
  std::array<char, 80> text{};
  if (::pread(statistics_.get(), text.data(), text.size() - 1, 0) <= 0) return 0;
  return number_in(text.data(), 1).value_or(0) / 1e3;
}

double seconds_waiting_for_a_core() {
  double nanoseconds = 0;
  std::error_code absent;
  for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task", absent)) {
    nanoseconds += number_in(kernel_field(thread.path() / "schedstat"), 1).value_or(0);
  }
  return nanoseconds / 1e9;
}

}  // namespace ortprof
