#include "ortprof/analysis/timing_notes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ortprof/analysis/report.hpp"
#include "ortprof/base/units.hpp"
#include "ortprof/stats/summary.hpp"

namespace ortprof {

void add_timing_notes(Report& report, const Session& measurement) {
  const Profile& measured = *report.profile;
  const Usage& usage = report.usage;
  std::vector<Note>& notes = report.notes;
  const std::vector<double> latencies = counted_latencies(measured);
  const double rate = static_cast<double>(latencies.size()) / usage.seconds;
  if (rate < 0.95 * measurement.traffic.rate) {
    notes.push_back(
        {NoteCode::kRateNotMet,
         fmt::format("The model served {} of the {} requests due each second. They queued, so the latency "
                     "grows with the length of the run. Lower --rate, or raise --concurrency.",
                     format_count(rate), format_count(measurement.traffic.rate))});
    return;
  }

  const bool fits_the_cores =
      (measurement.threads - 1) * std::ssize(measured.sessions) + measurement.traffic.concurrency <=
      measurement.machine.usable_cores();
  if (fits_the_cores && usage.waited_for_cores()) {
    notes.push_back(
        {NoteCode::kBusyMachine, fmt::format("The machine is busy: the model's threads waited for a core {} "
                                             "of the time. Close other programs{}.",
                                             format_share(usage.waiting_share()),
                                             measurement.threads > 1 ? ", or lower --threads" : "")});
  }
  constexpr double kTinyCallUs = 1;
  const double calls = static_cast<double>(measured.calls.size()) /
                       std::max(static_cast<double>(measured.runs.size() - report.runs.complete), 1.0);
  if (report.node_instrument == Instrument::kProbe && report.slowdown > 1.5 && !latencies.empty() &&
      median(latencies) < kTinyCallUs * calls) {
    notes.push_back(
        {NoteCode::kProbeOverhead,
         "The nodes are so small that their probes cost more than half as much as they do, so their "
         "times are rough. The latency is not affected."});
  }
  constexpr ptrdiff_t kFewestInThird = 5;
  // Each third holds whole passes over the samples.
  const ptrdiff_t pass = std::max<ptrdiff_t>(std::ssize(measured.samples), 1);
  const ptrdiff_t third = std::ssize(latencies) / 3 / pass * pass;
  if (third < kFewestInThird || measured.sources.size() > 1 || measured.has_steps()) return;
  const double early = median({latencies.begin(), latencies.begin() + third});
  const double late = median({latencies.end() - third, latencies.end()});
  if (std::max(early, late) <= 1.1 * std::min(early, late)) return;
  notes.push_back({NoteCode::kDrift,
                   fmt::format("Latency drifted from {} in the first third of the runs to {} in the last. {}",
                               format_time(early), format_time(late),
                               late < early ? "Raise --warmup or --time."
                                            : "The machine may be heating up or shared. Raise --time.")});
}

void add_replay_notes(Report& report) {
  constexpr double kBindingUs = 5;  // about what Python's binding takes for a run
  for (const Report* part : report.parts_or_whole()) {
    if (part->sessions.size() != 1) continue;
    const RunGroup& runs = part->sessions.front();
    const double ratio = runs.replay_ratio().value_or(1);
    if (std::max(ratio, 1 / ratio) < 1.2 || std::abs(runs.replayed_us - runs.recorded_us) < kBindingUs)
      continue;
    report.notes.push_back(
        {NoteCode::kReplayDiffers,
         fmt::format(
             "In {}: a run took {} when replayed and {} in the program, so its nodes' times differ too. {}",
             part->part_name.empty() ? runs.name : part->part_name, format_time(runs.replayed_us),
             format_time(runs.recorded_us),
             ratio < 1 ? "In the program it may have been cold, or have shared the cores with other threads."
                       : "The machine may have been busier during the replay.")});
  }
}

std::string caveat_if_busy(const std::vector<Note>& notes) {
  return !has_note(notes, NoteCode::kBusyMachine)
             ? ""
             : " The machine was busy, so this may not hold on a quiet one.";
}

}  // namespace ortprof
