#pragma once

#include "ortprof/analysis/report.hpp"
#include "ortprof/experiment/tune/search_space.hpp"
#include "ortprof/measure/subject.hpp"
#include "ortprof/program/program_recording.hpp"

namespace ortprof {

/// Where a search starts: a model, a kept workload, or the replay of a program.
struct Baseline {
  Subject subject;
  Report report;  ///< a short one, whose findings and operators shape the search
  std::vector<Move> moves;
  Block measured;
  std::unique_ptr<ProgramRecording> recording;  ///< of a program, whose samples the subject reads
};

Baseline profile_baseline(const RunOptions& options, const TuneOptions& tuning);

}  // namespace ortprof
