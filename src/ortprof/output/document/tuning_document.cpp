#include <fmt/format.h>

#include <algorithm>

#include "ortprof/base/text.hpp"
#include "ortprof/base/units.hpp"
#include "ortprof/output/document/documents.hpp"
#include "ortprof/output/wording.hpp"
#include "ortprof/profile/session_settings.hpp"

namespace ortprof {
namespace {

std::string flags_text(const std::vector<std::string>& flags) {
  return flags.empty() ? "ORT's defaults" : join_for_shell(flags);
}

}  // namespace

Facts describe_search(const Tuning& tuning) {
  Facts facts{{"Runtime", "ONNX Runtime " + tuning.runtime.version}};
  std::ranges::move(describe_inputs(tuning.inputs), std::back_inserter(facts));
  facts.push_back({"Baseline", tuning.is_of_workload && tuning.baseline_flags.empty()
                                   ? "the program's own settings"
                                   : flags_text(tuning.baseline_flags)});
  facts.push_back({"Search", fmt::format("{} for {} in {:.0f} s", count_of(tuning.trials.size(), "trial"),
                                         to_string(tuning.goal), tuning.seconds)});
  return facts;
}

Table trials_table(const Tuning& tuning) {
  Table table{{{"Gain"}, {"Result", true}, {"Change from the best so far", true}}};
  const bool has_errors =
      std::ranges::any_of(tuning.trials, [](const Trial& trial) { return trial.error > 0; });
  if (has_errors) table.columns.insert(table.columns.begin() + 1, {"Error"});
  if (tuning.goal == Goal::kMemory) table.columns.insert(table.columns.begin() + 1, {{"Saves"}, {"Time"}});
  for (const Trial& trial : tuning.trials) {
    const Tone tone = trial.status == TrialStatus::kBetter ? Tone::kGood
                      : trial.detail.empty()               ? Tone::kPlain
                                                           : Tone::kBad;
    table.lines.push_back(
        {{trial.speedup ? fmt::format("{:.2f}×", *trial.speedup) : "", status_text(trial), trial.change},
         {},
         tone});
    std::vector<std::string>& cells = table.lines.back().cells;
    if (has_errors)
      cells.insert(cells.begin() + 1,
                   trial.error > 0 ? fmt::format("{:.2g}%", 100 * trial.error.value_or(0)) : "");
    if (const double saved = trial.saved_bytes.value_or(0); tuning.goal == Goal::kMemory)
      cells.insert(cells.begin() + 1,
                   {trial.saved_bytes ? (saved < 0 ? "-" : "") + format_bytes(std::abs(saved)) : "",
                    trial.slowdown ? fmt::format("{:+.0f}%", 100 * (*trial.slowdown - 1)) : ""});
  }
  return table;
}

Facts describe_failed_trials(const Tuning& tuning) {
  Facts failures;
  for (const Trial& trial : tuning.trials) {
    if (!trial.detail.empty())
      failures.push_back({"Left out", trial.change + ": " + trial.detail, Tone::kQuiet});
  }
  return failures;
}

Blocks describe_winner(const Tuning& tuning) {
  if (!tuning.improved) return {Paragraph{tuning.sentence, Tone::kStrong}};
  return {Paragraph{tuning.sentence, Tone::kGood},
          Heading{"Flags"},
          Code{"sh", {flags_text(tuning.best_flags)}},
          Heading{"Python"},
          Code{"python", tuning.python},
          Heading{"C++"},
          Code{"cpp", tuning.cpp}};
}

Document to_document(const Tuning& tuning) {
  Document document{tuning.title, {describe_search(tuning)}};
  if (!tuning.trials.empty()) document.blocks.emplace_back(trials_table(tuning));
  if (Facts failures = describe_failed_trials(tuning); !failures.empty())
    document.blocks.emplace_back(std::move(failures));
  document.add(describe_winner(tuning));
  return document;
}

}  // namespace ortprof
