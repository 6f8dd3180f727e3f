#include "ortprof/experiment/tune/tuning.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ortprof/analysis/diff/ratio.hpp"
#include "ortprof/analysis/timing_notes.hpp"
#include "ortprof/base/fail.hpp"
#include "ortprof/base/range_check.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/base/watcher.hpp"
#include "ortprof/experiment/tune/search.hpp"
#include "ortprof/measure/measure.hpp"
#include "ortprof/measure/sweep_points.hpp"
#include "ortprof/profile/provider.hpp"
#include "ortprof/profile/session_settings.hpp"

namespace ortprof {
namespace {

/// The rest measures the winner again.
constexpr double kSearchShare = 0.7;

/// Stops the work at a time, and shows the budget as one bar.
class BudgetWatcher final : public Watcher {
 public:
  explicit BudgetWatcher(double budget_seconds) : budget_seconds_(budget_seconds) {}
  void on_progress(std::string_view, double) override {
    Watcher::on_progress(stage, clock.seconds() / budget_seconds_);
  }
  bool wants_to_stop() override {
    on_progress("", 0);
    by_user = by_user || Watcher::wants_to_stop();
    return by_user || clock.seconds() > stop_at_seconds;
  }

  Stopwatch clock;
  std::string_view stage = "Profiling";
  double stop_at_seconds = HUGE_VAL;
  bool by_user = false;

 private:
  double budget_seconds_;
};

std::vector<std::string> loadable_providers(const Subject& subject) {
  RuntimeDetails details = WorkerProcess({subject.runtime.library}).describe(subject.options.session.plugins);
  std::erase_if(details.runtime.providers,
                [&](const std::string&
                        provider) {  // One that needs options fails without them, and works with the user's.
                  const auto is_it = [&](const ProviderRequest& given) {
                    return same_provider(given.name, provider);
                  };
                  return details.unloadable.contains(provider) &&
                         std::ranges::none_of(subject.options.session.providers, is_it);
                });
  return details.runtime.providers;
}

/// A short profile, whose findings and operators shape the search.
Measured profile_baseline(Subject brief, double budget_seconds) {
  brief.options.runs.reset();
  brief.options.seconds = std::min(0.3, budget_seconds / 50);
  return measure(brief);
}

Block as_one_block(const Report& report) {
  Block block{.usage = report.usage, .memory = report.memory};
  for (const Run* run : timed_runs(*report.profile)) {
    if (run->role != RunRole::kCounted) continue;
    block.latency_us.push_back(static_cast<float>(run->duration_us));
    if (!report.samples.empty()) block.samples.push_back(run->sample);
  }
  return block;
}

void choose(Tuning& tuning, const Session& winner) {
  tuning.best = winner.settings;
  tuning.best_flags = flags_of({.session = winner.settings, .traffic = winner.traffic});
  const CodeLines program = to_program(winner);
  std::tie(tuning.python, tuning.cpp) = std::tie(program.python, program.cpp);
}

/// Other programs favour few threads, and then the advice is wrong for a quiet machine.
void note_if_busy(const Report& measured, Tuning& tuning) {
  const std::vector<Note>& notes = measured.notes;
  const auto busy = std::ranges::find(notes, NoteCode::kBusyMachine, &Note::code);
  if (busy != notes.end() && !has_note(tuning.notes, busy->code)) tuning.notes.push_back(*busy);
}

void confirm(Tuning& tuning, const Subject& baseline, const Search& search, double tolerance,
             double seconds) {
  const Objective& goal = objective_of(tuning.goal);
  PairedRuns samples = run_in_pairs(baseline, search.best,
                                    {.seconds = std::min(seconds / 5, 4.0),
                                     .deadline_seconds = 0.9 * seconds,
                                     .block_seconds = goal.block_seconds,
                                     .with_nodes = false,
                                     .metric = goal.metric});
  for (Profile& side : samples.profiles)
    note_if_busy(make_report(std::make_shared<const Profile>(std::move(side))), tuning);
  // The search checks few samples, and each step only against the one before.
  if (search.checks_outputs && !outputs_agree(samples.outputs, tolerance)) {
    tuning.sentence =
        "Nothing beats the baseline. Measured again, the best candidate changed the outputs by more than "
        "--tolerance.";
    return;
  }
  const Ratio gain = ratio_of(samples.values[1], samples.values[0], true);
  const std::string figures = fmt::format("a gain of {:.2f}× (95% interval {:.2f} to {:.2f})", gain.value,
                                          gain.interval.low, gain.interval.high);
  tuning.baseline_value = tuning.best_value = gain.b;
  if (!is_real_gain(gain.value, gain.interval.low)) {
    tuning.sentence =
        fmt::format("Nothing beats the baseline. Measured again, the best candidate gave {}.", figures);
    return;
  }
  choose(tuning, search.best_session);
  std::tie(tuning.improved, tuning.speedup, tuning.speedup_interval, tuning.best_value) =
      std::tuple(true, gain.value, gain.interval, gain.a);
  tuning.sentence =
      fmt::format("The best settings cut the {} from {} to {}, {}.", goal.quantity,
                  format_value(gain.b, tuning.goal), format_value(gain.a, tuning.goal), figures);
  if (search.checks_outputs) tuning.error = largest_error(samples.outputs);
  if (tuning.error > 0)
    tuning.sentence +=
        fmt::format(" Their outputs have an error of {:.2g}%.", 100 * tuning.error.value_or(0));
}

void accept_unconfirmed(Tuning& tuning, const Search& search) {
  choose(tuning, search.best_session);
  std::tie(tuning.improved, tuning.speedup, tuning.speedup_interval) =
      std::tuple(true, search.speedup, std::nullopt);
  tuning.best_value = tuning.baseline_value / search.speedup;
  tuning.sentence = fmt::format(
      "The best settings so far seemed to gain {:.2f}×, but were not measured again. Check them with "
      "ortprof diff, or raise --budget.",
      search.speedup);
}

}  // namespace

Tuning tune(const RunOptions& baseline, const TuneOptions& options) {
  const Objective& goal = objective_of(options.goal);
  check_kept_options(options.keep);
  check_range("--budget", options.budget_seconds, 1.0, 1e6);
  check_range("--tolerance", options.tolerance, 0.0, 1e9);
  if (baseline.runs == 0U) fail<UsageError>("tune needs runs. Leave out --runs 0.");
  BudgetWatcher budget(options.budget_seconds);
  Subject subject = Subject::from(baseline, single_input_request(baseline));
  Measured brief = profile_baseline(subject, options.budget_seconds);
  const Report first = make_report(std::make_shared<const Profile>(std::move(brief.profile)));
  const Session& measured = first.profile->sessions.front();
  std::tie(subject.inputs_to_copy, subject.model_hash) =
      std::tie(brief.subject.inputs_to_copy, brief.subject.model_hash);
  subject.options.session = measured.settings;

  Tuning tuning{.model = measured.model,
                .title = options.title.empty() ? measured.model : options.title,
                .goal = options.goal,
                .runtime = measured.runtime,
                .inputs = measured.inputs,
                .baseline_flags = flags_of(subject.options),
                .sentence = "Nothing beats the baseline.",
                .files_read = first.profile->files_read,
                .notes = first.profile->notes};
  std::erase_if(tuning.notes, [](const Note& note) { return note.code == NoteCode::kSamplesLeftOut; });
  note_if_busy(first, tuning);
  tuning.baseline_value = tuning.best_value = goal.metric(as_one_block(first));
  choose(tuning, measured);
  subject.options.method = Instrument::kNone;

  // One trial that hangs must not take the whole search.
  if (const double most = std::max(options.budget_seconds / 4, 2 * budget.clock.seconds());
      most < baseline.timeout_seconds)
    std::tie(subject.options.timeout_seconds, subject.timeout_option) =
        std::pair(std::ceil(most), "--budget");
  Search search(subject, goal, options.tolerance);
  const auto until = [&](double seconds, std::string_view stage, const auto& work) {
    std::tie(budget.stage, budget.stop_at_seconds) = std::tuple(stage, seconds);
    try {
      work(seconds - budget.clock.seconds());
      return true;
    } catch (const Interrupted&) {
      return false;
    }
  };
  const bool searched = until(kSearchShare * options.budget_seconds, "Searching", [&](double seconds) {
    search.run(list_moves(first, loadable_providers(subject), options), seconds);
  });
  if (search.speedup > 1 &&
      (budget.by_user || !until(options.budget_seconds, "Measuring the winner", [&](double seconds) {
         confirm(tuning, subject, search, options.tolerance, seconds);
       }))) {
    accept_unconfirmed(tuning, search);
  }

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
  if (tuning.best.fixed_dims != baseline.session.fixed_dims) {
    tuning.notes.push_back({NoteCode::kFixedDims,
                            "With fixed dimensions the session accepts only these sizes. If yours vary, tune "
                            "with --keep fix-dim."});
  }
  if (tuning.improved && search.best.options.traffic.io_binding && !baseline.traffic.io_binding) {
    tuning.notes.push_back(
        {NoteCode::kIoBinding,
         "IO binding gains by leaving out the copies to and from the device. If your data starts "
         "and ends on the host, tune with --keep io-binding."});
  }
  tuning.seconds = budget.clock.seconds();
  return tuning;
}

}  // namespace ortprof
