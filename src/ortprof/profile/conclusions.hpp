#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ortprof/profile/profile.hpp"

// What was concluded by running more than a profile holds. It cannot be computed again, so it is saved beside
// one.
namespace ortprof {

/// How one output differs from the same output of another model or setting, over all samples.
struct OutputDifference {
  std::string name;
  std::string mismatch;  ///< why the two cannot be compared; empty if they can
  /// For floats, the norm of B - A over that of A. For other types, the share of elements that differ.
  std::optional<double> error;
  bool is_discrete = false;  ///< integers, booleans or strings, which are equal or not
  double max_absolute = 0;
  double max_relative = 0;  ///< the largest error over the largest magnitude
  double cosine = 1;
  uint64_t masked = 0;  ///< elements that are left out

  /// A profile of format version 1 has no `error`.
  double size() const { return error.value_or(max_relative); }
  bool agrees_within(double tolerance) const {
    constexpr double kNearZero = 1e-30;  // flushing denormals moves such values by all that they are
    if (!mismatch.empty()) return false;
    return is_discrete ? size() == 0 : size() <= tolerance || (tolerance > 0 && max_absolute < kNearZero);
  }
};

/// Empty if there are no outputs, or some cannot be compared.
inline std::optional<double> largest_error(std::span<const OutputDifference> outputs) {
  std::optional<double> largest;
  for (const OutputDifference& output : outputs) {
    if (!output.mismatch.empty()) return std::nullopt;
    largest = std::max(largest.value_or(0), output.size());
  }
  return largest;
}

/// Above what reordering float arithmetic does, and below what a change of precision does.
inline constexpr double kOutputTolerance = 1e-3;

/// kOther stands for a code that a later release saved.
ORTPROF_ENUM(FindingCode, kOther, kProviderFallback, kHostDeviceCopies, kManyPartitions, kSlowIntegerOps,
             kUnfusedQdq, kFp16Casts, kDenormals, kLayoutChanges, kUnfusedAttention, kDispatchBound,
             kTooManyThreads, kThreadsDoNotHelp, kSlowNewShapes, kSlowStart, kMemoryHeld, kProfilerDistortion,
             kSessionRebuilt, kPoolsCompete, kArenaOff, kAllLogits, kCacheCopies, kPadding, kCostlyBatch,
             kWeightsAsInputs, kWeightDequantised, kNbitsLevel, kZipmap, kParallelMode, kIdleGaps,
             kOptimizerOff)

/// Whether a speed-up is beyond noise, and large enough to act on. `low` is the end of its interval.
inline bool is_real_gain(double speedup, double low) { return low > 1 && speedup >= 1.02; }

/// A finding's remedy, measured against the settings as they were.
struct RemedyTrial {
  FindingCode code = FindingCode::kOther;
  double speedup = 1;
  double low = 1;  ///< of its 95% interval
  double high = 1;
  uint64_t held_bytes = 0;  ///< resident after the last run, with the remedy
  std::string failure;      ///< if it did not run, or changed the outputs
  uint64_t peak_bytes = 0;
  uint64_t held_before = 0, peak_before = 0;
  std::optional<double> error;  ///< of the outputs, if the remedy may change them
  std::string flags;            ///< of the remedy, where a finding has several
  std::string session;          ///< where there are several
  bool is_brief = false;        ///< it was made unasked, in about a second

  bool helped() const {
    const auto shrinks = [](uint64_t after, uint64_t before) {
      return before == 0 || static_cast<double>(after) < 0.95 * static_cast<double>(before);
    };
    return failure.empty() && (code == FindingCode::kMemoryHeld
                                   ? shrinks(peak_bytes, peak_before) || shrinks(held_bytes, held_before)
                                   : is_real_gain(speedup, low));
  }
  /// A brief trial may be too noisy to say.
  bool rules_out() const {
    return !helped() && (!is_brief || !failure.empty() || code == FindingCode::kMemoryHeld || high < 1.05);
  }
};

/// How B's counterpart of one of A's nodes differs from it.
struct NodeError {
  std::string node;  ///< as model A names it
  std::array<std::string, 2> ops;
  std::array<std::vector<std::string>, 2> source_nodes;  ///< all that each side computes here
  std::string tensor;
  std::optional<double> error;      ///< of its output
  std::optional<double> own_error;  ///< the same, when it is given A's inputs
  std::string mismatch;             ///< why one of those is missing
  bool is_own_mismatch = false;     ///< it is there on A's inputs too
  std::array<std::optional<double>, 2> time_us;
};

/// The first node of one side that gives NaN, or an infinity that the other side lacks.
struct NonFiniteNode {
  uint32_t side = 0;
  std::string node, op, sample;
  bool is_nan = false;
};

struct Accuracy {
  std::vector<NodeError> nodes;  ///< the largest own error first
  std::vector<NonFiniteNode> non_finite;
  uint32_t samples = 0;
};

/// How the two sides of a diff were set against each other.
struct Pairing {
  bool took_turns = false;  ///< source by source
  std::vector<OutputDifference> outputs;
  std::array<std::string, 2> labels;  ///< as the user gave them
  std::optional<Accuracy> accuracy;
};

/// All that a trace or a saved profile holds.
struct Recording {
  Profile profile;
  std::string title;
  std::vector<RemedyTrial> trials;
  std::optional<Profile> side_b;  ///< of a diff, whose side A is `profile`
  Pairing pairing;
};

}  // namespace ortprof
