#include "ortprof/program/program_pairs.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/interner.hpp"
#include "ortprof/base/watcher.hpp"
#include "ortprof/measure/latency_runner.hpp"
#include "ortprof/profile/merge.hpp"
#include "ortprof/program/orders.hpp"
#include "ortprof/program/program_recording.hpp"

namespace ortprof {
namespace {

class ProgramRunner final : public Contestant {
 public:
  explicit ProgramRunner(const RunOptions& options) : options_(options) {}

  Block run(BlockRequest /*request*/) override {
    report_progress("Running the program", 0);
    ProgramRecording recording(options_, Depth::kTimes);
    recording.run_unattended();
    output_hashes.insert(recording.output_hash());
    Profile profile = recording.profile(false);
    const ProgramRun run = profile.program->runs.front();
    merger.add({std::move(profile)});
    return as_block(run);
  }

  ProfileMerger merger;
  HashSet<std::string> output_hashes;

 private:
  const RunOptions& options_;
};

/// A program's runs need not repeat, so both sides get the same samples, in a replay.
std::vector<OutputDifference> compare_outputs(const KeptWorkload& workload, std::array<RunOptions, 2> sides) {
  report_progress("Comparing outputs", 0);
  std::array<std::optional<LatencyRunner>, 2> runners;
  for (const size_t side : {0, 1}) {
    RunOptions& options = sides[side];
    std::tie(options.method, options.warmup, options.runs) = std::tuple(Instrument::kNone, 1, std::nullopt);
    runners[side].emplace(Subject::of_workload(options, workload, 1), 0);
  }
  if (runners[0]->record().loaded.is_random) fail("a model has random operators.");
  return runners[1]->compare_outputs_with(*runners[0], runners[0]->record().pace.rotation_within(0));
}

}  // namespace

Block as_block(const ProgramRun& run) {
  return {.latency_us = {static_cast<float>(run.wall_us)},
          .usage = {run.wall_us / 1e6, run.cpu_us / 1e6},
          .memory = {.peak_bytes = run.peak_bytes}};
}

PairedRuns repeat_program_in_pairs(const RunOptions& a, const RunOptions& b, const PairingPlan& plan,
                                   double seconds_per_run) {
  constexpr double kFewest = 5, kMost = 100;
  const uint32_t runs =
      plan.runs.value_or(static_cast<uint32_t>(std::clamp(plan.seconds / seconds_per_run, kFewest, kMost)));
  std::array sides{ProgramRunner(a), ProgramRunner(b)};
  PairedRuns result;
  Heat heat{.contestants = {&sides.front(), &sides.back()},
            .quota = {runs},
            .on_block = [&](size_t side, const Block& block) {
              result.values[side].push_back(plan.metric(block));
            }};
  Scheduler().take_turns({&heat, 1}, runs);
  const bool prints_otherwise =
      runs > 1 && sides[0].output_hashes.size() == 1 && sides[0].output_hashes != sides[1].output_hashes;
  for (const size_t side : {0, 1}) {
    std::vector<Note>& notes = (result.profiles[side] = std::move(sides[side].merger).finish().profile).notes;
    notes.push_back({NoteCode::kRepeatedProgram,
                     fmt::format("The program was run {} times, with its output hidden.", 2 * runs + 1)});
    if (prints_otherwise)
      notes.push_back({NoteCode::kOutputsDiffer,
                       "The program prints the same in each run of A, and something else in B."});
  }
  return result;
}

PairedRuns run_program_in_pairs(const RunOptions& a, const RunOptions& b, const PairingPlan& plan) {
  check_fits_program(a);
  check_fits_program(b);
  // With no override, so that the samples' sessions are those on which each side's are laid.
  report_progress("Running the program", 0);
  ProgramRecording first({.timeout_seconds = a.timeout_seconds, .command = a.command}, Depth::kSamples);
  first.run_unattended();
  PairedRuns result =
      repeat_program_in_pairs(a, b, plan, first.profile(false).program->runs.front().wall_us / 1e6);
  try {
    result.outputs = compare_outputs(first.workload(), {a, b});
  } catch (const Error& error) {
    for (Profile& side : result.profiles)
      side.notes.push_back(
          {NoteCode::kOutputsUnchecked,
           fmt::format("The sessions' outputs were not compared: {}", without_quoted_inputs(error.what()))});
  }
  return result;
}

}  // namespace ortprof
