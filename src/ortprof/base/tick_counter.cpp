#include "ortprof/base/tick_counter.hpp"

#include "ortprof/base/kernel_files.hpp"
#include "ortprof/base/text.hpp"

namespace ortprof {
namespace {

/// An old processor's counter follows its frequency, or stops in sleep. A virtual machine may hide the flags
/// that rule this out, but the kernel keeps time by the counter only if it is steady.
bool has_steady_counter() {
  if (kernel_field("/sys/devices/system/clocksource/clocksource0/current_clocksource") == "tsc") return true;
  const std::string flags = kernel_field("/proc/cpuinfo", "flags");
  return contains(flags, "constant_tsc") && contains(flags, "nonstop_tsc");
}

}  // namespace

TickCounter::TickCounter() : has_steady_counter_(has_steady_counter()) {}

}  // namespace ortprof
