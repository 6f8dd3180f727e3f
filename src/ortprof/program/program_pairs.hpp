#pragma once

#include "ortprof/measure/paired_sampling.hpp"

namespace ortprof {

Block as_block(const ProgramRun& run);

/// Runs a program several times with each side's overrides, in a shuffled order. Each run is one block, whose
/// latency is its wall time. The plan's `runs` and `seconds` are for each side.
PairedRuns run_program_in_pairs(const RunOptions& a, const RunOptions& b, const PairingPlan& plan);

/// The same, after a run that has filled the system's caches already, and took that long.
PairedRuns repeat_program_in_pairs(const RunOptions& a, const RunOptions& b, const PairingPlan& plan,
                                   double seconds_per_run);

}  // namespace ortprof
