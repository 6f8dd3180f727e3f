#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ortprof/analysis/diff/ratio.hpp"
#include "ortprof/profile/profile.hpp"
#include "ortprof/measure/options.hpp"

namespace ortprof {

struct TuneOptions {
  double budget_seconds = 60;
  std::string goal = "latency";   ///< or "p99", "throughput", "cpu", "memory"
  std::vector<std::string> keep;  ///< options that stay as given: "threads", or a config key
  double tolerance = kOutputTolerance;
};

struct Trial {
  std::string change;              ///< its flags, against the best settings at that time
  std::vector<std::string> flags;  ///< all of them
  std::string status;              ///< "better", "no gain", "unclear", "worse", "outputs differ" or "failed"
  std::optional<double> speedup;   ///< over the best at that time, from the few blocks of the search
  std::string detail;
};

struct Tuning {
  std::string model;
  std::string goal;
  std::string unit;  ///< of the goal's values: "us" or "bytes"
  Runtime runtime;
  std::vector<InputSummary> inputs;
  std::vector<std::string> baseline_flags;
  std::vector<Trial> trials;

  /// The baseline, unless other settings beat it.
  SessionSettings best;
  std::vector<std::string> best_flags;
  std::vector<std::string> python, cpp;  ///< lines that create a session with `best`
  bool improved = false;
  double speedup = 1;                                ///< the baseline's value over the best one's
  std::optional<Interval> speedup_interval{{1, 1}};  ///< empty if the winner could not be measured again
  double baseline_value = 0;
  double best_value = 0;
  std::string sentence;

  std::vector<Path> files_read;
  double seconds = 0;
  std::vector<Note> notes;
};

/// If a Watcher stops it, returns the best so far.
Tuning tune(const RunOptions& baseline, const TuneOptions& options);

}  // namespace ortprof
