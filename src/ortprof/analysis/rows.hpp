#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ortprof/profile/profile.hpp"

// The figures of a table.
namespace ortprof {

ORTPROF_ENUM(BoundKind, kCompute, kMemory, kDispatch)

/// What keeps a node from going faster.
struct Bound {
  BoundKind kind = BoundKind::kCompute;
  double efficiency = 0;  ///< the time that this limit allows over the time taken
};

/// A group of calls. Its figures are means over the counted runs that its keys stand for.
struct Row {
  std::vector<std::string> keys;  ///< one for each of the view's
  uint32_t node = kNone;          ///< of its first call
  uint32_t shapes = kNone;
  uint32_t kernel = kNone;
  uint32_t run = kNone;
  uint32_t nodes = 0;
  double calls_per_run = 0;
  double self_us = 0;
  double typical_us = 0;         ///< without the excess of slow calls; by run, that stays in
  double total_us = 0;           ///< the self time of all its calls
  double share = 0;              ///< of the typical time of all nodes and outside them, in all counted runs
  std::optional<double> run_us;  ///< by run, its latency
  double median_us = 0;
  double stddev_us = 0;
  std::optional<double> device_us;
  double device_share = 0;
  double running_share = 0;  ///< down to this row; of device time, where there is any

  std::optional<double> flops;  ///< only if known for all its calls
  std::optional<double> bytes;
  std::optional<Bound> bound;
  // In the run that needs the most memory.
  std::optional<double> output_bytes;   ///< that its nodes make
  std::optional<double> at_peak_bytes;  ///< the part of those that is alive at the peak
  std::optional<double> live_bytes;     ///< the most that is alive while one of them runs
  std::optional<double> gflops_per_s() const;
  std::optional<double> gb_per_s() const;
};

/// Means per counted run.
struct Totals {
  uint32_t runs = 0;
  double nodes_us = 0;
  double outside_us = 0;
  double slow_calls_us = 0;    ///< the part of `nodes_us` that the typical times leave out
  double slow_outside_us = 0;  ///< the same part of `outside_us`
  double calls_per_run = 0;
  std::optional<double> device_us;
  double device_outside_us = 0;  ///< kernels and copies that no node launched

  double total_us() const { return nodes_us + outside_us; }
  double typical_nodes_us() const { return nodes_us - slow_calls_us; }
  double typical_outside_us() const { return outside_us - slow_outside_us; }
  double typical_us() const { return typical_nodes_us() + typical_outside_us(); }

  // Device time ranks the rows where there is any, and else host time.
  double time_of(const Row& row) const { return device_us ? row.device_us.value_or(0) : row.typical_us; }
  double share_of(const Row& row) const { return device_us ? row.device_share : row.share; }
};

struct Grouping {
  std::vector<Row> rows;
  Totals totals;
};

/// What counted runs spent far above the usual. One pause lands on whichever node was running, so it says
/// nothing of that node. docs/measurement.md gives the rule.
struct SlowCalls {
  struct Excess {
    uint32_t index;  ///< of a call or a run
    float us;        ///< above the usual time
  };
  std::vector<Excess> calls;    ///< in the profile's order
  std::vector<Excess> outside;  ///< of the runs' time outside nodes
};

/// The slow calls of one node.
struct SlowNode {
  uint32_t node = kNone;
  size_t calls = 0;
  double excess_us = 0;        ///< in all counted runs together
  double longest_us = 0;       ///< the largest excess of one call
  std::vector<uint32_t> runs;  ///< where they fell, that of the longest first
};

}  // namespace ortprof
