#pragma once

#include <deque>

#include "ortprof/experiment/optimize/optimization.hpp"
#include "ortprof/experiment/optimize/rewriter.hpp"
#include "ortprof/measure/latency_runner.hpp"

namespace ortprof {

struct Attempt {
  Recipe recipe;
  ModelSurvey survey;  ///< that the recipe's precisions are for
  Candidate candidate;
  RewrittenModel model;  ///< empty once it cannot win
  double seconds = 0;

  double speedup() const { return candidate.speedup ? candidate.speedup->value : 0; }
  bool is_allowed() const { return candidate.status == CandidateStatus::kAllowed; }
};

/// Makes candidates, and measures each against the original model. Half of the samples are held out: they
/// calibrate nothing, and only decide whether a candidate is allowed.
class TestBench {
 public:
  TestBench(const Subject& given, const OptimizeOptions& options);

  /// A failure becomes the candidate's status. A recipe that was tried gives the same attempt again.
  Attempt& attempt(const Recipe& recipe, const ModelSurvey& survey);
  /// Deletes the files of all but the few fastest that are allowed.
  void drop_losers();
  /// The original with this model in its place.
  Subject subject_for(const Path& model) const;
  /// For the user, on the user's own files.
  Script script_for(const Attempt& attempt) const;
  /// Ends the original's process.
  void close() { original_.reset(); }

  /// Why no rewrite may lower the precision, if so.
  std::string against_lossy;
  Subject subject;
  Profile profile;  ///< of the original's start
  uint32_t search_samples = 0, held_out_samples = 0;
  double seconds_per_run = 0;
  uint64_t model_bytes = 0;
  bool ran_out_of_time = false;
  std::deque<Attempt> attempts;
  std::map<std::string, std::string> missing_tools;  ///< what to say of each package

 private:
  void split_samples();
  double measure_error(LatencyRunner& rival, uint32_t first, uint32_t end, bool by_metric);
  void measure(Attempt& attempt);

  const OptimizeOptions& options_;
  Rewriter rewriter_;
  std::optional<LatencyRunner> original_;
  ScratchFolder copies_;  ///< of the samples that calibrate
  ChosenSamples samples_;
  std::vector<uint32_t> order_;
  bool is_random_ = false;
};

}  // namespace ortprof
