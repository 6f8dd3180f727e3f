#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ortprof/analysis/finding.hpp"
#include "ortprof/analysis/grouping.hpp"
#include "ortprof/stats/summary.hpp"

namespace ortprof {

struct RunCounts {
  size_t complete = 0;  ///< with the warm-up
  size_t warmup = 0;
  size_t counted = 0;
  size_t incomplete = 0;
};

struct ProviderUse {
  std::string provider;
  uint32_t nodes = 0;
  double share = 0;
};

/// How much of the nodes' time went to those that never handed work to the intra-op pool.
struct PoolUsage {
  int threads = 0;
  double idle_share = 0;
  std::vector<uint32_t> idle_nodes;  ///< the hot ones, costliest first
};

/// Every figure that any output shows of one profile.
struct Report {
  std::shared_ptr<const Profile> profile;
  View view;

  RunCounts runs;
  Summary latency_us;  ///< of a measurement: with no profiler
  std::optional<double> runs_per_second;
  std::optional<double> busy_cores;  ///< CPU time over wall time
  Startup startup;

  SlowCalls slow;
  std::vector<SlowNode> slow_nodes;
  Grouping grouping;
  std::vector<Row> node_rows;  ///< costliest first, without medians
  Totals node_totals;          ///< those of `node_rows`, which always leave out slow calls
  std::vector<ProviderUse> providers;
  std::optional<PoolUsage> pool;
  std::optional<double> mapped_share;  ///< of the nodes' time that is placed in the user's model

  std::vector<Note> notes;
  std::vector<Finding> findings;

  /// The model's path or the trace's, or "N traces".
  std::string subject() const;
};

Report make_report(std::shared_ptr<const Profile> profile, const View& view = {});

/// The counted runs' latencies, in order.
std::vector<double> counted_latencies(const Profile& profile);

}  // namespace ortprof
