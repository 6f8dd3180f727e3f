#include "ortprof/experiment/tune/tuning.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ortprof/analysis/diff/ratio.hpp"
#include "ortprof/analysis/timing_notes.hpp"
#include "ortprof/base/fail.hpp"
#include "ortprof/base/range_check.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/base/units.hpp"
#include "ortprof/base/watcher.hpp"
#include "ortprof/experiment/budget.hpp"
#include "ortprof/experiment/tune/baseline.hpp"
#include "ortprof/experiment/tune/search.hpp"
#include "ortprof/measure/measure.hpp"
#include "ortprof/measure/sweep_points.hpp"
#include "ortprof/profile/provider.hpp"
#include "ortprof/profile/session_settings.hpp"
#include "ortprof/program/program_pairs.hpp"

namespace ortprof {
namespace {

bool has_long_runs(const Baseline& baseline) { return baseline.report.latency_us.median > 200'000; }

/// Of the budget. The rest measures the winner again, in pairs of processes that long runs make slow.
double search_share(const Baseline& baseline) { return has_long_runs(baseline) ? 0.5 : 0.7; }

/// The statements that each of a workload's sessions needs. Sessions that need the same share them.
CodeLines lines_to_change(const std::vector<Session>& before, const std::vector<Session>& after) {
  std::map<std::vector<std::string>, std::pair<CodeLines, std::vector<std::string>>> groups;
  for (const Session& session : after) {
    if (std::ranges::count(before, session.name, &Session::name) == 0) continue;
    const Session& own = *std::ranges::find(before, session.name, &Session::name);
    const CodeLines code = to_statements(session.settings, own);
    if (code.cpp.empty()) continue;
    std::vector<std::string> key = code.cpp;
    key.push_back(own.created_at);
    groups.try_emplace(key, code, std::vector<std::string>()).first->second.second.push_back(own.name);
  }
  CodeLines lines;
  for (const auto& [key, group] : groups) {
    const std::string heading = printable(fmt::format(
        "For {}{}:", list_of(group.second), key.back().empty() ? "" : ", created at " + key.back()));
    lines.add("# " + heading, "// " + heading);
    lines.add(group.first);
  }
  return lines;
}

void choose(Tuning& tuning, const Baseline& baseline, const Subject& winner,
            const std::vector<Session>& sessions) {
  tuning.best = winner.options.session;
  tuning.best_flags = flags_of(winner);
  CodeLines code = winner.workload ? lines_to_change(baseline.report.profile->sessions, sessions)
                                   : to_program(sessions.back());
  for (const Session& session : std::span(sessions).first(winner.generation ? sessions.size() - 1 : 0)) {
    const std::string remark = printable("Use the same options for " + session.model + ".");
    code.add("# " + remark, "// " + remark);
  }
  std::tie(tuning.python, tuning.cpp) = std::tie(code.python, code.cpp);
}

/// Other programs favour few threads, and then the advice is wrong for a quiet machine.
void note_if_busy(const Report& measured, Tuning& tuning) {
  const std::vector<Note>& notes = measured.notes;
  const auto busy = std::ranges::find(notes, NoteCode::kBusyMachine, &Note::code);
  if (busy != notes.end() && !has_note(tuning.notes, busy->code)) tuning.notes.push_back(*busy);
}

PairedRuns measure_again(const Baseline& baseline, const Subject& winner, const Objective& goal,
                         double seconds) {
  if (baseline.recording)
    return repeat_program_in_pairs(baseline.subject.options, winner.options,
                                   {.seconds = std::min(seconds / 2.5, 10.0), .metric = goal.metric},
                                   baseline.measured.usage.seconds);
  return run_in_pairs(baseline.subject, winner,
                      {.seconds = std::min(seconds / 5, 3.0),
                       .deadline_seconds = 0.9 * seconds,
                       .fewest_runs = has_long_runs(baseline) ? 2U : 5U,
                       .block_seconds = goal.block_seconds,
                       .with_nodes = false,
                       .metric = goal.metric});
}

/// Returns whether the candidate became the best.
bool confirm(Tuning& tuning, const Baseline& baseline, const Subject& candidate, const Search& search,
             double tolerance, double seconds) {
  const Objective& goal = objective_of(tuning.goal);
  std::optional<double> slowdown;
  PairedRuns samples = measure_again(baseline, candidate, goal, seconds);
  const std::vector<Session> sessions = samples.profiles[1].sessions;
  if (tuning.goal == Goal::kMemory && !baseline.recording) {
    const auto latency = [&](size_t side) {
      return samples.profiles[side].sources.front().typical_latency_us.value_or(1);
    };
    slowdown = latency(1) / latency(0);
  }
  std::string memory;
  if (baseline.recording) {
    const auto peak = [&](size_t side) {
      return format_bytes(
          static_cast<double>(samples.profiles[side].program.value().typical_run().peak_bytes));
    };
    if (tuning.goal != Goal::kMemory)
      memory = fmt::format(" Its peak memory goes from {} to {}.", peak(0), peak(1));
    std::ranges::copy(samples.profiles[1].notes, std::back_inserter(tuning.notes));
  }
  for (Profile& side : samples.profiles)
    note_if_busy(make_report(std::make_shared<const Profile>(std::move(side))), tuning);
  // The search checks few samples, and each step only against the one before.
  if (search.checks_outputs && !outputs_agree(samples.outputs, tolerance)) {
    tuning.sentence =
        "Nothing beats the baseline. Measured again, the best candidate changed the outputs by more than "
        "--tolerance.";
    return false;
  }
  const Ratio gain = ratio_of(samples.values[1], samples.values[0], true);
  const std::string figures = fmt::format("a gain of {:.2f}× (95% interval {:.2f} to {:.2f})", gain.value,
                                          gain.interval.low, gain.interval.high);
  tuning.baseline_value = tuning.best_value = gain.b;
  if (!is_real_gain(gain.value, gain.interval.low) && std::min(gain.value, search.speedup) > 1.25) {
    // Twice it gained much, and only the time for more pairs is lacking.
    choose(tuning, baseline, candidate, sessions);
    std::tie(tuning.improved, tuning.speedup, tuning.speedup_interval, tuning.best_value) =
        std::tuple(true, gain.value, gain.interval, gain.a);
    tuning.sentence = fmt::format(
        "The best settings won their race, and then showed {}. Raise --budget to be sure.", figures);
    return true;
  }
  if (!is_real_gain(gain.value, gain.interval.low)) {
    tuning.sentence =
        fmt::format("Nothing beats the baseline. Measured again, the best candidate gave {}.", figures);
    const bool has_fewer_threads =
        !candidate.workload && sessions.front().threads < baseline.report.profile->sessions.front().threads;
    if (!has_fewer_threads || gain.interval.low < 0.97) return false;
    choose(tuning, baseline, candidate, sessions);
    tuning.sentence = fmt::format("Nothing beats the baseline, but {} does as well on fewer cores: {}.",
                                  join_for_shell(tuning.best_flags), figures);
    return true;
  }
  choose(tuning, baseline, candidate, sessions);
  if (slowdown) memory = fmt::format(" A run takes {:.2f} times as long.", *slowdown);
  std::tie(tuning.improved, tuning.speedup, tuning.speedup_interval, tuning.best_value) =
      std::tuple(true, gain.value, gain.interval, gain.a);
  tuning.sentence =
      fmt::format("The best settings cut the {} from {} to {}, {}.",
                  baseline.recording && tuning.goal == Goal::kLatency           ? "program's wall time"
                  : baseline.report.generation && tuning.goal == Goal::kLatency ? "time of a generation"
                                                                                : goal.quantity,
                  format_value(gain.b, tuning.goal), format_value(gain.a, tuning.goal), figures) +
      memory;
  if (search.checks_outputs) tuning.error = largest_error(samples.outputs);
  if (tuning.error > 0)
    tuning.sentence +=
        fmt::format(" Their outputs have an error of {:.2g}%.", 100 * tuning.error.value_or(0));
  return true;
}

void accept_unconfirmed(Tuning& tuning, const Baseline& baseline, const Search& search) {
  choose(tuning, baseline, search.best, search.best_sessions);
  std::tie(tuning.improved, tuning.speedup, tuning.speedup_interval) =
      std::tuple(true, search.speedup, std::nullopt);
  // A replay gains only in the part of a program that is its runs.
  if (baseline.recording && tuning.goal != Goal::kMemory) {
    const ProgramRun& run = baseline.report.profile->program.value().runs.front();
    tuning.speedup = run.wall_us / (run.wall_us - run.runs_us * (1 - 1 / search.speedup));
  }
  tuning.best_value = tuning.baseline_value / tuning.speedup;
  tuning.sentence = fmt::format(
      "The best settings so far seemed to gain {:.2f}×, but were not measured again. Check them with "
      "ortprof diff, or raise --budget.",
      tuning.speedup);
}

}  // namespace

Tuning tune(const RunOptions& given, const TuneOptions& options) {
  const Objective& goal = objective_of(options.goal);
  check_kept_options(options.keep);
  check_range("--budget", options.budget_seconds, 1.0, 1e6);
  check_range("--tolerance", options.tolerance, 0.0, 1e9);
  if (given.runs == 0U) fail<UsageError>("tune needs runs. Leave out --runs 0.");
  BudgetWatcher budget(options.budget_seconds);
  const Baseline baseline = profile_baseline(given, options);
  const Report& first = baseline.report;
  const Session& measured = first.profile->sessions.front();
  Subject subject = baseline.subject;
  const std::string name = subject.workload && !baseline.recording ? given.model.string() : first.subject();
  Tuning tuning{.model = name,
                .title = options.title.empty() ? name : options.title,
                .goal = options.goal,
                .is_of_workload = subject.workload != nullptr,
                .runtime = measured.runtime,
                .inputs = subject.workload ? std::vector<InputSummary>() : measured.inputs,
                .baseline_flags = flags_of(subject),
                .sentence = "Nothing beats the baseline.",
                .files_read = first.profile->files_read,
                .notes = first.profile->notes};
  std::erase_if(tuning.notes, [](const Note& note) { return note.code == NoteCode::kSamplesLeftOut; });
  note_if_busy(first, tuning);
  tuning.baseline_value = tuning.best_value = goal.metric(baseline.measured);
  choose(tuning, baseline, subject, first.profile->sessions);

  // One trial that hangs must not take the whole search.
  if (const double most = std::max(options.budget_seconds / 4, 2 * budget.clock.seconds());
      most < given.timeout_seconds)
    std::tie(subject.options.timeout_seconds, subject.timeout_option) =
        std::pair(std::ceil(most), "--budget");
  Search search(subject, goal, options.tolerance);
  // Only a program's own runs can prove a gain, so they are made even past the budget.
  const double proof_seconds = baseline.recording ? 10 * baseline.measured.usage.seconds : 0;
  const double search_until = baseline.recording
                                  ? std::max(std::min(search_share(baseline) * options.budget_seconds,
                                                      options.budget_seconds - proof_seconds),
                                             budget.clock.seconds() + options.budget_seconds / 2)
                                  : search_share(baseline) * options.budget_seconds;
  const bool searched =
      budget.until(search_until, "Searching", [&](double seconds) { search.run(baseline.moves, seconds); });
  bool is_measured_again = false;
  const auto prove = [&](double) {
    const auto left = [&] { return options.budget_seconds - budget.clock.seconds(); };
    const std::vector<Subject> others = search.runners_up();
    const Stopwatch proving;
    bool holds = confirm(tuning, baseline, search.best, search, options.tolerance,
                         others.empty() ? left() : 0.6 * left());
    is_measured_again = true;
    const double shortest = std::min(proving.seconds(), options.budget_seconds / 20);
    for (auto next = others.begin(); !holds && next != others.end() && left() > shortest; ++next)
      holds = confirm(tuning, baseline, *next, search, options.tolerance, 0.6 * left());
  };
  if (!search.best_sessions.empty() && !budget.by_user)
    budget.until(baseline.recording ? HUGE_VAL : options.budget_seconds, "Measuring the winner", prove);
  if (!search.best_sessions.empty() && !is_measured_again && is_real_gain(search.speedup, search.speedup))
    accept_unconfirmed(tuning, baseline, search);
  if (baseline.recording && !has_note(tuning.notes, NoteCode::kRepeatedProgram))
    tuning.notes.push_back({NoteCode::kRepeatedProgram, "The program was run once, with its output hidden."});

  tuning.trials = search.trials;
  if (tuning.trials.empty()) tuning.sentence = "No other setting was tried.";
  tuning.sentence += caveat_if_busy(tuning.notes);
  tuning.notes.insert(tuning.notes.end(), search.notes.begin(), search.notes.end());
  if (budget.by_user)
    tuning.notes.push_back(
        {NoteCode::kInterrupted, "The search was interrupted, so this is the best so far."});
  if (!budget.by_user && (search.untried > 0 || (!searched && search.trials.empty())))
    tuning.notes.push_back(
        {NoteCode::kBudgetSpent,
         "The search's part of the budget ran out before every setting was tried. Raise --budget."});
  if (tuning.best.fixed_dims != given.session.fixed_dims) {
    tuning.notes.push_back({NoteCode::kFixedDims,
                            "With fixed dimensions the session accepts only these sizes. If yours vary, tune "
                            "with --keep fix-dim."});
  }
  if (tuning.improved && search.best.options.traffic.io_binding && !given.traffic.io_binding) {
    tuning.notes.push_back(
        {NoteCode::kIoBinding,
         "IO binding gains by leaving out the copies to and from the device. If your data starts "
         "and ends on the host, tune with --keep io-binding."});
  }
  tuning.seconds = budget.clock.seconds();
  return tuning;
}

}  // namespace ortprof
