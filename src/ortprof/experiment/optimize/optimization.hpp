#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "ortprof/measure/options.hpp"
#include "ortprof/profile/conclusions.hpp"
#include "ortprof/stats/figures.hpp"

namespace ortprof {

struct OptimizeOptions {
  std::string title;
  Path destination;                 ///< with none, no model is written
  std::optional<double> max_error;  ///< with none, only rewrites that keep the outputs are tried
  double budget_seconds = 120;
  /// The error on one sample, from the outputs of the original and of a candidate. Its mean then takes the
  /// place of the largest error of an output.
  std::function<double(const Feeds& original, const Feeds& candidate)> metric;
  bool is_model_in_memory = false;  ///< so the printed script cannot load it
  Path python;                      ///< that has ONNX Runtime's tools; by default the runtime's own
};

ORTPROF_ENUM(CandidateStatus, kBest, kAllowed, kNoGain, kTooInexact, kFailed)

/// One rewritten model.
struct Candidate {
  std::string recipe;  ///< in words
  CandidateStatus status = CandidateStatus::kFailed;
  std::optional<Ratio> speedup;        ///< of the best, measured from scratch; of the others, in the search
  std::optional<double> error;         ///< on the samples that were held out
  std::optional<double> search_error;  ///< on those that calibrated it and steered the search
  uint64_t bytes = 0;
  bool is_on_frontier = false;  ///< no other is both faster and more exact
  std::string detail;           ///< why it failed

  /// That by which it is allowed or not.
  double worst_error() const { return std::max(error.value_or(0), search_error.value_or(0)); }
  /// That which a table or chart shows. Of one that is too inexact, it is the one that made it so.
  std::optional<double> shown_error() const {
    return status == CandidateStatus::kTooInexact ? worst_error() : error;
  }
};

struct Optimization {
  std::string model;
  std::string title;
  Runtime runtime;
  std::vector<std::string> flags;
  std::vector<InputSummary> inputs;
  uint64_t bytes = 0;  ///< of the original
  std::optional<double> max_error;
  bool has_own_metric = false;
  uint32_t search_samples = 0, held_out_samples = 0;

  std::vector<Candidate> candidates;    ///< the most exact first
  std::optional<Candidate> best;        ///< empty if nothing is faster
  std::array<ProcessMemory, 2> memory;  ///< of the original and of the best
  std::vector<std::string> script;      ///< lines of Python that make the best again
  Path written;
  std::string sentence;
  std::vector<Path> files_read;
  double seconds = 0;
  std::vector<Note> notes;

  /// As a percentage, or as the plain figure of the user's own metric.
  std::string format_error(std::optional<double> error) const;
};

/// Searches rewrites of a model, or of one session of a kept workload, and writes the fastest that stays
/// within the error.
Optimization optimize(const RunOptions& given, const OptimizeOptions& options);

}  // namespace ortprof
