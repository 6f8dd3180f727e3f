#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ortprof/base/machine.hpp"
#include "ortprof/profile/session_settings.hpp"
#include "ortprof/profile/tensor_shape.hpp"

namespace ortprof {

struct Runtime {
  std::string version;
  std::string path;
  std::vector<std::string> providers;
};

struct InputSummary {
  std::string name;
  std::string type;
  Dims shape;
  std::string values;  ///< where they came from, in words
  bool operator==(const InputSummary&) const = default;
};

/// How requests arrive.
struct Traffic {
  int concurrency = 1;
  double rate = 0;  ///< requests a second; 0 sends each as soon as the last is done
  bool io_binding = false;
  double interval_seconds() const { return rate > 0 ? 1 / rate : 0; }
  bool operator==(const Traffic&) const = default;
};

/// What a stretch of runs used.
struct Usage {
  double seconds = 0;
  double cpu_seconds = 0;
  double waiting_seconds = 0;  ///< summed over threads that were ready and had no core

  /// Of the time that threads wanted a core.
  double waiting_share() const {
    return waiting_seconds > 0 ? waiting_seconds / (waiting_seconds + cpu_seconds) : 0;
  }

  bool waited_for_cores() const {
    constexpr double kWakingUp = 0.02;  // seconds that even an idle machine may take
    return waiting_share() > 0.1 && waiting_seconds > kWakingUp;
  }

  Usage& operator+=(const Usage& more) {
    seconds += more.seconds;
    cpu_seconds += more.cpu_seconds;
    waiting_seconds += more.waiting_seconds;
    return *this;
  }
};

/// Of the process that ran the model with no profiler.
struct ProcessMemory {
  uint64_t loaded_bytes = 0;  ///< resident before the first run
  uint64_t held_bytes = 0;    ///< resident after the last
  uint64_t peak_bytes = 0;
};

/// The most that ORT got out of this machine at the same thread count.
struct MachinePeaks {
  double gflops = 0;
  double int8_gops = 0;
  double dispatch_us = 0;  ///< the cost of a node that does next to nothing
  struct Bandwidth {
    double working_set_bytes = 0;
    double gb_per_s = 0;
  };
  std::vector<Bandwidth> bandwidth;  ///< from cache to main memory
};

/// How one output differs from the same output of another model or setting, on equal inputs.
struct OutputDifference {
  std::string name;
  std::string mismatch;  ///< why the two cannot be compared; empty if they can
  /// For floats, the norm of B - A over that of A. For other types, the share of elements that differ.
  std::optional<double> error;
  std::optional<bool> is_discrete;  ///< integers, booleans or strings, which are equal or not
  double max_absolute = 0;
  double max_relative = 0;  ///< the largest error over the largest magnitude
  double cosine = 1;
  std::optional<uint64_t> masked;  ///< elements that are left out

  /// A profile that ortprof 0.2 saved has no `error`.
  double size() const { return error.value_or(max_relative); }
  bool agrees_within(double tolerance) const {
    constexpr double kNearZero = 1e-30;  // flushing denormals moves such values by all that they are
    if (!mismatch.empty()) return false;
    if (is_discrete.value_or(false)) return size() == 0;
    return size() <= tolerance || (tolerance > 0 && max_absolute < kNearZero);
  }
};

/// Whether a speed-up is beyond noise, and large enough to act on. `low` is the end of its interval.
inline bool is_real_gain(double speedup, double low) { return low > 1 && speedup >= 1.02; }

/// A finding's remedy, measured against the settings as they were.
struct RemedyTrial {
  std::string code;
  double speedup = 1;
  double low = 1;  ///< of its 95% interval
  double high = 1;
  uint64_t held_bytes = 0;  ///< resident after the last run, with the remedy
  std::string failure;      ///< if it did not run, or changed the outputs
  bool helped() const { return failure.empty() && is_real_gain(speedup, low); }
};

/// What is known only when ortprof itself ran the model.
struct Measurement {
  std::string model;
  SessionSettings settings;
  Traffic traffic;
  Runtime runtime;  ///< `providers` lists those that ran nodes
  int threads = 0;  ///< intra-op, as ORT resolved them
  Machine machine;
  std::vector<InputSummary> inputs;
  std::map<std::string, int64_t> dims;  ///< the size of each named free dimension

  std::vector<float> latency_us;  ///< with no profiler; the warm-up comes first
  uint32_t warmup = 0;
  Usage usage;  ///< of the runs after the warm-up
  ProcessMemory memory;

  std::string method;  ///< how nodes were timed: "probe", "ort" or "none"
  std::optional<double> slowdown;
  std::optional<double> probe_cost_us;
  std::optional<MachinePeaks> peaks;
  std::vector<RemedyTrial> remedy_trials;

  /// Two measurements with the same number, other than 0, took turns source by source.
  uint32_t pairing = 0;
  std::vector<OutputDifference> output_differences;  ///< from the other of the pair
};

}  // namespace ortprof
