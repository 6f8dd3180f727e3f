#include "ortprof/base/control_groups.hpp"

#include <algorithm>
#include <cmath>
#include <fstream>

#include "ortprof/base/kernel_files.hpp"
#include "ortprof/base/text.hpp"

namespace ortprof {
namespace {

/// A container may show its own group as the top of the tree, so the top always counts.
std::vector<Path> groups_with(const std::string& controller, const Path& root) {
  std::vector<Path> groups;
  std::ifstream lines(root / "proc/self/cgroup");
  // "4:cpu,cpuacct:/slurm/job_7" in version 1, and "0::/user.slice" in version 2.
  for (std::string line; std::getline(lines, line);) {
    const size_t first = line.find(':') + 1;
    const size_t second = line.find(':', first);
    const std::string controllers = line.substr(first, second - first);
    if (!controllers.empty() && std::ranges::count(split(controllers, ','), controller) == 0) continue;
    groups.push_back(root / "sys/fs/cgroup" / (controllers.empty() ? "" : controller));
    for (const Path& part : Path(line.substr(second + 1)).relative_path())
      groups.push_back(groups.back() / part);
  }
  return groups;
}

void lower_to(std::optional<double>& least, double limit) {
  least = std::min(least.value_or(HUGE_VAL), limit);
}

}  // namespace

std::optional<double> cpu_quota(const Path& root) {
  std::optional<double> least;
  const auto consider = [&](std::optional<double> quota, std::optional<double> period) {
    if (quota && period && *quota > 0) lower_to(least, *quota / *period);
  };
  for (const Path& group : groups_with("cpu", root)) {
    const std::string limit = kernel_field(group / "cpu.max");
    consider(number_in(limit, 0), number_in(limit, 1));
    consider(number_in(kernel_field(group / "cpu.cfs_quota_us")),
             number_in(kernel_field(group / "cpu.cfs_period_us")));
  }
  return least;
}

std::optional<double> memory_left_in_groups(const Path& root) {
  std::optional<double> least;
  for (const Path& group : groups_with("memory", root)) {
    for (const auto& [file, used] :
         {std::pair("memory.max", "anon "), {"memory.limit_in_bytes", "total_rss "}}) {
      if (const std::optional<double> limit = number_in(kernel_field(group / file)))
        lower_to(least,
                 std::max(0.0, *limit - number_in(kernel_field(group / "memory.stat", used)).value_or(0)));
    }
  }
  return least;
}

}  // namespace ortprof
