#include "ortprof/program/wall_time.hpp"

#include <algorithm>

#include "ortprof/base/interner.hpp"

namespace ortprof {
namespace {

/// Of the activities that `counts`, which come by start, the time that they cover over the sum of their
/// lengths.
double covered_share(const std::vector<Activity>& activities, const auto& counts) {
  double covered_us = 0, sum_us = 0, until_us = 0;
  for (const Activity& each : activities) {
    if (!counts(each)) continue;
    const double end_us = each.start_us + each.duration_us;
    covered_us += std::max(0.0, end_us - std::max(until_us, each.start_us));
    sum_us += each.duration_us;
    until_us = std::max(until_us, end_us);
  }
  return sum_us > 0 ? covered_us / sum_us : 1;
}

}  // namespace

Program account_for(std::vector<std::string> command, const ProgramOutcome& outcome,
                    std::span<const LoggedSession> sessions) {
  const auto since_start_us = [&](int64_t ns) { return static_cast<double>(ns - outcome.start_ns) / 1e3; };
  Program program{std::move(command)};
  std::vector<Activity>& activities = program.timeline;
  double runs_us = 0, start_us = 0;
  double complete_until_us = HUGE_VAL;
  for (uint32_t session = 0; const LoggedSession& logged : sessions) {
    const auto add = [&](const std::vector<recording::RunRecord>& records, bool is_start, uint64_t count) {
      for (const recording::RunRecord& each : records)
        activities.push_back({session, each.thread, is_start, since_start_us(each.start_ns),
                              static_cast<double>(each.duration_ns) / 1e3});
      // A few may be missing only because their process was killed.
      if (count > records.size() + 64 && !records.empty())
        complete_until_us = std::min(complete_until_us, activities.back().start_us);
    };
    add(logged.first_creations, true, logged.tally.creations);
    add(logged.first_runs, false, logged.tally.runs);
    runs_us += logged.tally.run_us;
    start_us += logged.tally.start_us;
    ++session;
  }
  std::ranges::stable_sort(activities, {}, &Activity::start_us);
  const size_t logged_count = activities.size();
  std::erase_if(activities, [&](const Activity& each) { return each.start_us > complete_until_us; });

  // The sums are exact. Where the log ends early, later threads are taken to overlap as much as those in it.
  const Ending& ending = outcome.ending;
  ProgramRun& run = program.runs.emplace_back(ending.signal != 0 ? 128 + ending.signal : ending.status,
                                              ending.signal, since_start_us(outcome.end_ns));
  run.runs_us =
      std::min(run.wall_us,
               runs_us * covered_share(activities, [](const Activity& each) { return each.is_start == 0; }));
  const double busy_us =
      (runs_us + start_us) * covered_share(activities, [](const Activity&) { return true; });
  run.start_us = std::clamp(busy_us - run.runs_us, 0.0, std::min(start_us, run.wall_us - run.runs_us));
  run.cpu_us = 1e6 * outcome.cpu_seconds;
  run.peak_bytes = outcome.peak_bytes;

  activities.resize(std::min(activities.size(), kMaxTimelineSpans));
  program.is_timeline_cut = activities.size() < logged_count || std::isfinite(complete_until_us);
  Interner<uint32_t> threads;
  for (Activity& each : activities) each.thread = threads(each.thread);
  return program;
}

}  // namespace ortprof
