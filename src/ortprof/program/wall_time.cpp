#include "ortprof/program/wall_time.hpp"

#include <algorithm>

#include "ortprof/base/interner.hpp"

namespace ortprof {
namespace {

/// The time that the activities cover, which come by start.
double covered_us(const std::vector<Activity>& activities, bool with_starts) {
  double covered = 0, until_us = 0;
  for (const Activity& each : activities) {
    if (each.is_start != 0 && !with_starts) continue;
    const double end_us = each.start_us + each.duration_us;
    covered += std::max(0.0, end_us - std::max(until_us, each.start_us));
    until_us = std::max(until_us, end_us);
  }
  return covered;
}

}  // namespace

Program account_for(std::vector<std::string> command, const ProgramOutcome& outcome,
                    const recording::ProgramLog& log, std::span<const LoggedSession> sessions) {
  const auto since_start_us = [&](int64_t ns) { return static_cast<double>(ns - outcome.start_ns) / 1e3; };
  Program program{std::move(command)};
  std::vector<Activity>& activities = program.timeline;
  double unlisted_start_us = 0;
  uint64_t count = 0;
  for (uint32_t session = 0; const LoggedSession& logged : sessions) {
    for (const bool is_start : {true, false}) {
      for (const recording::RunRecord& each : is_start ? logged.first_creations : logged.first_runs) {
        activities.push_back({session, each.thread, is_start, since_start_us(each.start_ns),
                              static_cast<double>(each.duration_ns) / 1e3});
        if (is_start) unlisted_start_us -= activities.back().duration_us;
      }
    }
    unlisted_start_us += logged.tally.start_us;
    count += logged.tally.creations + logged.tally.runs;
    ++session;
  }
  std::ranges::stable_sort(activities, {}, &Activity::start_us);

  const Ending& ending = outcome.ending;
  ProgramRun& run = program.runs.emplace_back(ending.signal != 0 ? 128 + ending.signal : ending.status,
                                              ending.signal, since_start_us(outcome.end_ns));
  // The list is exact but may end early, and the hook's own count covers all runs.
  const double listed_runs_us = covered_us(activities, false);
  run.runs_us = std::min(run.wall_us, std::max(listed_runs_us, static_cast<double>(log.covered_ns) / 1e3));
  run.start_us = std::clamp(covered_us(activities, true) - listed_runs_us + unlisted_start_us, 0.0,
                            run.wall_us - run.runs_us);
  run.cpu_us = 1e6 * outcome.cpu_seconds;
  run.peak_bytes = outcome.peak_bytes;

  activities.resize(std::min(activities.size(), kMaxTimelineSpans));
  program.is_timeline_cut = activities.size() < count;
  Interner<uint32_t> threads;
  for (Activity& each : activities) each.thread = threads(each.thread);
  return program;
}

}  // namespace ortprof
