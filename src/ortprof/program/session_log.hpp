#pragma once

#include "ortprof/measure/kept_workload.hpp"

namespace ortprof {

/// What the hook logged of one model with one set of options.
struct LoggedSession {
  recording::Facts facts;
  Session session;
  Tally tally;
  std::vector<recording::RunRecord> first_creations, first_runs;  ///< by start
  std::vector<recording::RunRecord> runs;  ///< all, or an even sample of them, by start
  KeptSession kept;
  std::string obstacle;  ///< why it cannot be replayed, if so
  Path trace;            ///< that ORT's profiler wrote in the program, if any

  double weight_of_run() const { return static_cast<double>(tally.runs) / static_cast<double>(runs.size()); }
};

/// In the order of their first creation, and with names that differ.
std::vector<LoggedSession> read_session_logs(const Path& folder);

struct SampleMatch {
  uint32_t sample = 0;
  float work = 1;  ///< the run's, as a multiple of the sample's
};

/// Gives each run the sample that is most like it, and each sample its weight and its usual time.
std::vector<SampleMatch> match_samples(const LoggedSession& logged, std::vector<KeptSample>& samples);

}  // namespace ortprof
