#include <fmt/format.h>

#include <algorithm>

#include "ortprof/base/text.hpp"
#include "ortprof/output/document/documents.hpp"

namespace ortprof {

Document to_document(const Tuning& tuning) {
  const auto flags_text = [](const std::vector<std::string>& flags) {
    return flags.empty() ? "ORT's defaults" : join_for_shell(flags);
  };
  Facts facts{{"Runtime", "ONNX Runtime " + tuning.runtime.version}};
  std::ranges::move(describe_inputs(tuning.inputs), std::back_inserter(facts));
  facts.push_back({"Baseline", flags_text(tuning.baseline_flags)});
  facts.push_back({"Search", fmt::format("{} for {} in {:.0f} s", count_of(tuning.trials.size(), "trial"),
                                         tuning.goal, tuning.seconds)});
  Document document{tuning.model, {std::move(facts)}};

  Table table{{{"Gain"}, {"Result", true}, {"Change from the best so far", true}}};
  Facts failures;
  for (const Trial& trial : tuning.trials) {
    const Tone tone = trial.status == "better" ? Tone::kGood : trial.speedup ? Tone::kPlain : Tone::kBad;
    table.lines.push_back(
        {{trial.speedup ? fmt::format("{:.2f}×", *trial.speedup) : "", trial.status, trial.change},
         {},
         tone});
    if (!trial.detail.empty())
      failures.push_back({"Left out", trial.change + ": " + trial.detail, Tone::kQuiet});
  }
  if (!table.lines.empty()) document.blocks.emplace_back(std::move(table));
  if (!failures.empty()) document.blocks.emplace_back(std::move(failures));
  document.blocks.emplace_back(Paragraph{tuning.sentence, tuning.improved ? Tone::kGood : Tone::kStrong});
  if (tuning.improved) {
    document.blocks.insert(document.blocks.end(),
                           {Heading{"Flags"}, Code{"sh", {flags_text(tuning.best_flags)}}, Heading{"Python"},
                            Code{"python", tuning.python}, Heading{"C++"}, Code{"cpp", tuning.cpp}});
  }
  return document;
}

}  // namespace ortprof
