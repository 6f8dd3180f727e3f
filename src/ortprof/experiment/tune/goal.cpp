#include "ortprof/experiment/tune/goal.hpp"

#include <algorithm>
#include <array>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/units.hpp"
#include "ortprof/stats/summary.hpp"

namespace ortprof {
namespace {

double per_run_us(double seconds, const Block& block) {
  return 1e6 * seconds / static_cast<double>(block.latency_us.size());
}

constexpr auto kGoals = std::to_array<Goal>({
    {"latency", "median latency", "us", 0.015, median_of},
    {"p99", "p99 latency", "us", 0.1,
     [](const Block& block) { return summarize({block.latency_us.begin(), block.latency_us.end()}).p99; }},
    {"throughput", "time for each request served", "us", 0.05,
     [](const Block& block) { return per_run_us(block.usage.seconds, block); }},
    {"cpu", "CPU time for each run", "us", 0.05,
     [](const Block& block) { return per_run_us(block.usage.cpu_seconds, block); }},
    {"memory", "peak memory", "bytes", 0.005,
     [](const Block& block) { return static_cast<double>(block.memory.peak_bytes); }},
});

}  // namespace

const Goal& find_goal(const std::string& name) {
  const auto* goal = std::ranges::find(kGoals, name, &Goal::name);
  if (goal == kGoals.end()) fail<UsageError>("--goal is one of {}.", goal_choices());
  return *goal;
}

std::string goal_choices() {
  std::string names;
  for (const Goal& goal : kGoals) names.append(names.empty() ? "" : "|").append(goal.name);
  return names;
}

std::string format_in_unit(double value, std::string_view unit) {
  return unit == "bytes" ? format_bytes(value) : format_time(value);
}

}  // namespace ortprof
