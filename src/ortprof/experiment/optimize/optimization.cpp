#include "ortprof/experiment/optimize/optimization.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ortprof/analysis/diff/comparison.hpp"
#include "ortprof/analysis/diff/ratio.hpp"
#include "ortprof/base/fail.hpp"
#include "ortprof/base/range_check.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/base/units.hpp"
#include "ortprof/experiment/budget.hpp"
#include "ortprof/experiment/optimize/rewrite_search.hpp"
#include "ortprof/measure/paired_sampling.hpp"
#include "ortprof/measure/sweep_points.hpp"
#include "ortprof/measure/weight_guard.hpp"
#include "ortprof/profile/session_settings.hpp"

namespace ortprof {
namespace {

/// Of a workload, the session that took the most time, with all its samples.
Subject choose_subject(const RunOptions& given, std::vector<Note>& notes) {
  if (!given.command.empty())
    fail<UsageError>(
        "optimize rewrites a model. For a program's, run ortprof record --keep DIR first, and name DIR.");
  if (!is_kept_workload(given.model)) {
    if (!given.only_session.empty()) fail<UsageError>("--session is for a kept workload.");
    Subject subject = Subject::from(given, single_input_request(given));
    if (subject.generation)
      fail<UsageError>(
          "optimize rewrites one file, and {} generates text. Name its decoder's file with real samples, or "
          "keep a workload with ortprof record --keep.",
          given.model.string());
    return subject;
  }
  const std::vector<Subject> parts = Subject::of_kept_folder(given, HUGE_VAL).parts();
  const Subject& costliest =
      *std::ranges::max_element(parts, {}, [](const Subject& part) { return part.kept.value().total_us(); });
  if (parts.size() > 1)
    notes.push_back({NoteCode::kOtherVariants,
                     fmt::format("Of {}, this is {}, which took the most time. --session picks another.",
                                 count_of(parts.size(), "session"), costliest.session_name)});
  return costliest;
}

/// The fastest. Of those that only noise tells from it, the most exact.
Attempt* pick_winner(std::deque<Attempt>& attempts) {
  constexpr double kTie = 1.02;
  double fastest = 0;
  for (const Attempt& attempt : attempts)
    fastest = std::max(fastest, attempt.is_allowed() && attempt.model.folder ? attempt.speedup() : 0);
  Attempt* winner = nullptr;
  for (Attempt& attempt : attempts) {
    if (attempt.is_allowed() && attempt.model.folder && attempt.speedup() * kTie >= fastest &&
        (winner == nullptr || attempt.candidate.search_error < winner->candidate.search_error))
      winner = &attempt;
  }
  return winner;
}

/// The search's figures flatter the candidate that they chose, so it is measured again as a diff would.
void prove(Attempt& winner, const TestBench& bench, double seconds, Optimization& result) {
  Candidate& candidate = winner.candidate;
  try {
    const PairedRuns runs = run_in_pairs(bench.subject, bench.subject_for(winner.model.file),
                                         {.seconds = std::clamp(seconds / 10, 0.3, 1.5),
                                          .deadline_seconds = seconds,
                                          .with_nodes = false,
                                          .compares_outputs = false});
    const Ratio& gain = candidate.speedup.emplace(ratio_of(runs.values[1], runs.values[0], true));
    candidate.status =
        is_real_gain(gain.value, gain.interval.low) ? CandidateStatus::kBest : CandidateStatus::kNoGain;
    result.memory = {typical_memory(runs.profiles[0]), typical_memory(runs.profiles[1])};
  } catch (const Error& error) {
    std::tie(candidate.status, candidate.detail) =
        std::pair(CandidateStatus::kFailed, without_quoted_inputs(error.what()));
  }
}

void list_candidates(const TestBench& bench, Optimization& result) {
  for (const Attempt& attempt : bench.attempts) {
    if (!attempt.candidate.recipe.empty()) result.candidates.push_back(attempt.candidate);
  }
  std::ranges::stable_sort(result.candidates, {}, [](const Candidate& own) {
    return own.status == CandidateStatus::kFailed ? HUGE_VAL : own.shown_error().value_or(0);
  });
  for (double fastest = 1; Candidate& candidate : result.candidates) {
    const double speedup = candidate.speedup && candidate.status != CandidateStatus::kNoGain &&
                                   candidate.status != CandidateStatus::kFailed
                               ? candidate.speedup->value
                               : 0;
    // The best was measured apart from the others, so a near tie between their figures means nothing.
    candidate.is_on_frontier = speedup > fastest || candidate.status == CandidateStatus::kBest;
    fastest = std::max(fastest, speedup);
    if (candidate.status == CandidateStatus::kBest) result.best = candidate;
  }
}

std::string sum_up(const Optimization& result) {
  const auto error_of = [&](const Candidate& candidate) {
    return result.format_error(candidate.shown_error());
  };
  const auto failed = static_cast<size_t>(
      std::ranges::count(result.candidates, CandidateStatus::kFailed, &Candidate::status));
  if (!result.best) {
    const auto looser =
        std::ranges::find(result.candidates, CandidateStatus::kTooInexact, &Candidate::status);
    if (failed > 0 && looser == result.candidates.end())
      return fmt::format("{} failed, and no other is faster, so no model was written.",
                         count_of(failed, "rewrite"));
    return looser == result.candidates.end() ? "Nothing is faster, so no model was written."
                                             : fmt::format(
                                                   "Nothing is faster within that error, so no model was "
                                                   "written. An error of {} would buy {:.2f}×.",
                                                   error_of(*looser), looser->speedup.value().value);
  }
  const Ratio& gain = result.best->speedup.value();
  return fmt::format("{} is {:.2f}× as fast (95% interval {:.2f} to {:.2f}): {} against {}. {}{}",
                     result.written.empty() ? "The best model" : result.written.string(), gain.value,
                     gain.interval.low, gain.interval.high, format_time(gain.a), format_time(gain.b),
                     !result.best->error
                         ? "Its outputs are random, and the rewrite does not change them."
                         : fmt::format("Its error is {} on {}.", error_of(*result.best),
                                       count_of(result.held_out_samples,
                                                result.search_samples > 0 ? "held-out sample" : "sample")),
                     result.written.empty() ? " To write it, name an output that ends in .onnx." : "");
}

}  // namespace

std::string Optimization::format_error(std::optional<double> error) const {
  return has_own_metric && error ? fmt::format("{:.3g}", *error) : ortprof::format_error(error);
}

Optimization optimize(const RunOptions& given, const OptimizeOptions& options) {
  constexpr double kSearchShare = 0.85;
  check_range("--budget", options.budget_seconds, 1.0, 1e6);
  check_range("--max-error", options.max_error.value_or(0), 0.0, 1e9);
  if (given.runs == 0U) fail<UsageError>("optimize needs runs. Leave out --runs 0.");
  if (options.metric && !options.max_error) fail<UsageError>("a metric needs a limit. Give --max-error.");
  BudgetWatcher budget(options.budget_seconds);
  std::vector<Note> notes;
  TestBench bench(choose_subject(given, notes), options);
  const Session& session = bench.profile.sessions.front();
  if (!options.destination.empty()) {
    check_destination(options.destination, bench.profile.files_read);
    check_not_weights(options.destination);
  }
  Optimization result{.model = session.model,
                      .title = options.title.empty() ? session.model : options.title,
                      .runtime = session.runtime,
                      .flags = to_flags(session.settings),
                      .inputs = session.inputs,
                      .bytes = bench.model_bytes,
                      .max_error = options.max_error,
                      .has_own_metric = options.metric && bench.against_lossy.empty(),
                      .search_samples = bench.search_samples,
                      .held_out_samples = bench.held_out_samples,
                      .files_read = bench.profile.files_read};

  const bool searched = budget.until(kSearchShare * options.budget_seconds, "Searching", [&](double seconds) {
    search_rewrites(bench, options.max_error, seconds);
  });
  bench.close();
  // Only a model that was proved is written, so the proof is made even past the budget.
  Attempt* winner = nullptr;
  budget.until(HUGE_VAL, "Measuring the winner", [&](double) {
    check_interrupt();
    while ((winner = pick_winner(bench.attempts)) != nullptr) {
      prove(*winner, bench, options.budget_seconds - budget.clock.seconds(), result);
      if (winner->candidate.status == CandidateStatus::kBest) break;
    }
  });
  if (budget.by_user) throw Interrupted();
  list_candidates(bench, result);
  if (result.candidates.empty() && !bench.missing_tools.empty())
    throw Error(bench.missing_tools.begin()->second);
  if (!result.candidates.empty() &&
      std::ranges::all_of(result.candidates,
                          [](const Candidate& own) { return own.status == CandidateStatus::kFailed; }) &&
      bench.against_lossy.empty())
    fail("no rewrite could be made. For {}: {}", result.candidates.back().recipe,
         result.candidates.back().detail);
  if (winner != nullptr) result.script = bench.script_for(*winner);
  if (winner != nullptr && !options.destination.empty())
    copy_model(winner->model.file, result.written = options.destination, result.files_read);

  result.sentence = sum_up(result);
  if (!result.written.empty() && !bench.subject.session_name.empty())
    result.sentence +=
        fmt::format(" To try it in the program: ortprof diff {} -- COMMAND",
                    join_for_shell({"--b", "--replace " + join_for_shell({bench.subject.session_name + "=" +
                                                                          result.written.string()})}));
  result.notes = bench.profile.notes;
  std::ranges::move(notes, std::back_inserter(result.notes));
  if (!bench.against_lossy.empty()) result.notes.push_back({NoteCode::kNoLossyRewrite, bench.against_lossy});
  constexpr uint32_t kFewToHoldOut = 4;
  if (bench.against_lossy.empty() && bench.held_out_samples < kFewToHoldOut)
    result.notes.push_back(
        {NoteCode::kAccuracyLimited, "So few samples say little of the error on others. Give a few dozen."});
  for (const auto& [package, message] : bench.missing_tools)
    result.notes.push_back({NoteCode::kMissingTool, message});
  if (!searched || bench.ran_out_of_time)
    result.notes.push_back(
        {NoteCode::kBudgetSpent, "The budget ran out before every rewrite was tried. Raise --budget."});
  result.seconds = budget.clock.seconds();
  return result;
}

}  // namespace ortprof
