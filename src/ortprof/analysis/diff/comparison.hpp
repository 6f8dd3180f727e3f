#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "ortprof/analysis/report.hpp"

namespace ortprof {

/// A smaller change counts as the same.
inline constexpr double kDefaultThreshold = 0.02;

ORTPROF_ENUM(Verdict, kInconclusive, kSame, kFaster, kSlower)
ORTPROF_ENUM(ChangeStatus, kSame, kFaster, kSlower, kAdded, kRemoved)
ORTPROF_ENUM(SampleKind, kBlocks, kProcesses)

struct ChangedRow {
  std::vector<std::string> keys;
  std::array<std::vector<uint32_t>, 2> nodes;  ///< of each side's profile
  double a_us = 0;                             ///< per run
  double b_us = 0;
  size_t calls = 0;                                                 ///< in all counted runs of both sides
  std::optional<Interval> a_interval, b_interval, change_interval;  ///< 95%, each on its own
  std::optional<double> p_value;       ///< that it moved by no more than the threshold, adjusted for all rows
  std::optional<ChangeStatus> status;  ///< a row that sums up others has none
};

/// Of a generation.
struct ChangedPhase {
  Phase phase = Phase::kNone;
  Ratio ratio;  ///< of its median run
  Verdict verdict = Verdict::kInconclusive;
};

/// Side B against side A.
struct Comparison {
  std::array<Report, 2> sides;
  std::array<std::string, 2> labels;  ///< what tells the sides apart
  View view;
  double threshold = kDefaultThreshold;

  Pairing pairing;

  Verdict verdict = Verdict::kInconclusive;
  std::string sentence;
  std::optional<Ratio> ratio;           ///< empty if the sides' latencies cannot be compared
  std::optional<double> more_sampling;  ///< how many times as much would settle an inconclusive verdict
  std::array<size_t, 2> samples{};
  bool has_other_shapes = false;  ///< a recorded side ran on other shapes, so B is not judged
  SampleKind sample_kind = SampleKind::kBlocks;

  std::vector<ChangedPhase> phases;
  std::array<ProcessMemory, 2> memory;  ///< medians over the processes; zeros for a trace
  bool on_device = false;               ///< the rows hold device time
  std::vector<ChangedRow> rows;         ///< by the time gained or lost
  std::vector<Note> notes;
  std::vector<Finding> findings;  ///< those of B that A does not have

  /// Whether the sides are programs or workloads that took turns. The rows are then their sessions.
  bool is_of_workloads() const {
    return pairing.took_turns && !sides[0].generation &&
           (sides[0].profile->program || sides[0].sessions.size() > 1);
  }
  /// The view's, or else "B against A" with the labels that the user gave.
  std::string title() const;
  /// Whether all of the interval lies above a slowdown of `fraction`, or all of a phase's does. Fails if the
  /// sides cannot be judged.
  bool is_slower_by(double fraction) const;
  /// The same for the peak memory. Fails if a side did not measure it.
  bool is_larger_by(double fraction) const;
};

/// The medians over a profile's processes.
ProcessMemory typical_memory(const Profile& profile);

/// The operators of one side's nodes in a row, with the main one first.
std::vector<std::string> ops_of(const Comparison& comparison, const ChangedRow& row, size_t side);

/// The rows that a table or chart shows, and one that sums up the others.
struct ShortenedChanges {
  std::vector<ChangedRow> rows;
  size_t hidden = 0;
  ChangedRow rest;
};
ShortenedChanges shorten(const Comparison& comparison, const View& view);

/// Side B against side A. Each recording's `side_b` and `pairing` are not read.
Comparison compare(std::array<Recording, 2> sides, const View& view, double threshold, Pairing pairing = {});

/// The same comparison, with its rows grouped in another way.
Comparison regroup(Comparison comparison, const View& view);

}  // namespace ortprof
