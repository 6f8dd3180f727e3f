#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ortprof/analysis/slow_calls.hpp"
#include "ortprof/analysis/view.hpp"
#include "ortprof/profile/profile.hpp"

namespace ortprof {

/// What keeps a node from going faster.
struct Bound {
  std::string kind;       ///< "compute", "memory" or "dispatch"
  double efficiency = 0;  ///< the time that this limit allows over the time taken
};

/// A group of calls. Its figures are means per counted run or, grouped by run, those of its run.
struct Row {
  std::vector<std::string> keys;  ///< one for each of the view's
  uint32_t node = kNone;          ///< of its first call
  uint32_t shapes = kNone;
  uint32_t kernel = kNone;
  uint32_t run = kNone;

  uint32_t nodes = 0;
  double calls_per_run = 0;
  double self_us = 0;
  double typical_us = 0;  ///< without the excess of slow calls; by run, that stays in
  double share = 0;       ///< of the typical time of all nodes and outside them
  double median_us = 0;
  double stddev_us = 0;
  std::optional<double> device_us;
  double device_share = 0;
  double running_share = 0;  ///< down to this row; of device time, where there is any

  std::optional<double> flops;  ///< only if known for all its calls
  std::optional<double> bytes;
  std::optional<Bound> bound;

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

/// Rows in the view's order. Medians take a second pass, so they can be left out.
Grouping group_calls(const Profile& profile, const SlowCalls& slow, const View& view,
                     bool with_medians = true);

inline constexpr std::string_view kOutsideName = "(outside nodes)";
/// The time in no node, as a row of a grouping by `view`.
Row outside_row(const Totals& totals, const View& view);
/// All rows and the time outside nodes.
Row total_row(const Grouping& grouping, const View& view);

/// The value of `key` for a call. `kernel` is kNone for a call on the host.
std::string key_of(const Profile& profile, Key key, size_t depth, uint32_t node, uint32_t shapes,
                   uint32_t kernel);

/// Whether the view's filter lets a row through. By node, the operator of its `node` also counts.
bool passes_filter(const View& view, const std::vector<std::string>& keys, const Profile& profile,
                   uint32_t node);

/// The rows that a table or chart shows, and one that sums up the others.
struct Shortened {
  std::vector<Row> rows;
  size_t hidden = 0;
  Row rest;
};
Shortened shorten(const Profile& profile, const Grouping& grouping, const View& view);

}  // namespace ortprof
