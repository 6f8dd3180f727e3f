#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ortprof/measure/options.hpp"
#include "ortprof/profile/conclusions.hpp"
#include "ortprof/profile/profile.hpp"
#include "ortprof/stats/figures.hpp"

namespace ortprof {

ORTPROF_ENUM(Goal, kLatency, kP99, kThroughput, kCpu, kMemory)
ORTPROF_ENUM(TrialStatus, kBetter, kNoGain, kUnclear, kWorse, kOutputsDiffer, kFailed, kKept)

struct TuneOptions {
  std::string title;
  double budget_seconds = 60;
  Goal goal = Goal::kLatency;
  std::vector<std::string> keep;  ///< options that stay as given: "threads", or a config key
  double tolerance = kOutputTolerance;
};

struct Trial {
  std::string change;              ///< its flags, against the best settings at that time
  std::vector<std::string> flags;  ///< all of them
  TrialStatus status = TrialStatus::kFailed;
  std::optional<double> speedup;  ///< over the best at that time, from the few blocks of the search
  std::optional<double> error;    ///< the largest of its outputs', against the same
  std::string detail;
  std::optional<double> saved_bytes, slowdown;  ///< for the goal of memory: off the peak, and of the latency
};

struct Tuning {
  std::string model;
  std::string title;           ///< the model's path, unless the user gave one
  Goal goal = Goal::kLatency;  ///< its values are microseconds or, for memory, bytes
  bool is_of_workload =
      false;  ///< or of a program: the flags then override its settings, and the code is the lines to change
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
  std::optional<double> error;  ///< the largest of the best's outputs, against the baseline's
  double baseline_value = 0;
  double best_value = 0;
  std::string sentence;

  std::vector<Path> files_read;
  double seconds = 0;
  std::vector<Note> notes;
};

/// If a Watcher stops it, returns the best so far.
Tuning tune(const RunOptions& given, const TuneOptions& options);

}  // namespace ortprof
