#include "ortprof/experiment/tune/goal.hpp"

#include <algorithm>
#include <array>

#include "ortprof/base/units.hpp"
#include "ortprof/stats/summary.hpp"

namespace ortprof {
namespace {

double per_run_us(double seconds, const Block& block) {
  return 1e6 * seconds / static_cast<double>(block.latency_us.size());
}

/// In the order of Goal.
constexpr auto kObjectives = std::to_array<Objective>({
    {"median latency", 0.015, [](const Block& block) { return block.typical_us(); }},
    {"p99 latency", 0.1,
     [](const Block& block) { return summarize({block.latency_us.begin(), block.latency_us.end()}).p99; }},
    {"time for each request served", 0.05,
     [](const Block& block) { return per_run_us(block.usage.seconds, block); }},
    {"CPU time for each run", 0.05,
     [](const Block& block) { return per_run_us(block.usage.cpu_seconds, block); }},
    {"peak memory", 0.005, [](const Block& block) { return static_cast<double>(block.memory.peak_bytes); }},
});

}  // namespace

const Objective& objective_of(Goal goal) { return kObjectives.at(static_cast<size_t>(goal)); }

std::string format_value(double value, Goal goal) {
  return goal == Goal::kMemory ? format_bytes(value) : format_time(value);
}

}  // namespace ortprof
