#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ortprof/base/files.hpp"
#include "ortprof/profile/measurement.hpp"

namespace ortprof {

/// How to run a model. Each member is the command-line option of that name.
struct RunOptions {
  Path model;
  std::string runtime;
  SessionSettings session;
  Traffic traffic;
  /// For a sweep, in place of `session.threads` and `traffic.concurrency`.
  std::vector<int> thread_counts, concurrencies;

  std::map<std::string, std::vector<int64_t>> dims;  ///< several sizes sweep
  std::map<std::string, std::vector<Dims>> shapes;   ///< the name is empty for a model's only input
  std::vector<std::string> inputs;
  std::map<std::string, std::string> values;
  uint64_t seed = 0;

  std::optional<uint32_t> runs;  ///< 0 only creates the session
  std::optional<double> seconds;
  std::optional<uint32_t> warmup;
  double timeout_seconds = 600;  ///< for loading, or for one run

  std::string method = "auto";  ///< "probe", "ort", or "none" for latency alone
  bool roofline = false;
  bool verify = false;
  bool verbose = false;
  Path save_optimized;
  Path save_trace;
};

}  // namespace ortprof
