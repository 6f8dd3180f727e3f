#include <fmt/format.h>

#include <algorithm>

#include "ortprof/base/text.hpp"
#include "ortprof/base/units.hpp"
#include "ortprof/output/document/documents.hpp"
#include "ortprof/output/wording.hpp"
#include "ortprof/profile/session_settings.hpp"

namespace ortprof {

Facts describe_search(const Optimization& optimization) {
  Facts facts{{"Runtime", fmt::format("ONNX Runtime {} {}", optimization.runtime.version,
                                      join_for_shell(optimization.flags))}};
  std::ranges::move(describe_inputs(optimization.inputs), std::back_inserter(facts));
  facts.push_back(
      {"Search", fmt::format("{} in {:.0f} s, {}", count_of(optimization.candidates.size(), "candidate"),
                             optimization.seconds,
                             optimization.max_error ? "for an error of at most " +
                                                          optimization.format_error(optimization.max_error)
                                                    : "for the same outputs")});
  return facts;
}

Blocks describe_candidates(const Optimization& optimization) {
  Table table{{{"Speed-up"}, {"Error"}, {"Size", false, 1}, {"Result", true}, {"Recipe", true}}};
  Facts failures;
  double fastest = 1;
  for (const Candidate& candidate : optimization.candidates)
    fastest = std::max(fastest, candidate.speedup.value_or(Ratio()).value);
  table.lines.push_back(
      {{"1.00×", "0", format_bytes(static_cast<double>(optimization.bytes)), "", "the original"},
       1 / fastest});
  for (const Candidate& candidate : optimization.candidates) {
    if (candidate.status == CandidateStatus::kFailed) {
      failures.push_back({"Left out", candidate.recipe + ": " + candidate.detail, Tone::kQuiet});
      continue;
    }
    const double speedup = candidate.speedup.value().value;
    table.lines.push_back({{fmt::format("{}{:.2f}×", candidate.is_on_frontier ? "* " : "", speedup),
                            optimization.format_error(candidate.shown_error()),
                            format_bytes(static_cast<double>(candidate.bytes)),
                            replace_all(to_string(candidate.status), "-", " "), candidate.recipe},
                           speedup / fastest,
                           candidate.status == CandidateStatus::kBest ? Tone::kGood
                           : candidate.is_on_frontier                 ? Tone::kPlain
                                                                      : Tone::kQuiet});
  }
  if (std::ranges::any_of(optimization.candidates, &Candidate::is_on_frontier))
    table.caption =
        "* is on the frontier: no other is both faster and more exact. An error of the outputs is not a loss "
        "of task accuracy.";
  Blocks blocks{std::move(table)};
  if (!failures.empty()) blocks.emplace_back(std::move(failures));
  return blocks;
}

Blocks describe_winner(const Optimization& optimization) {
  if (!optimization.best) return {Paragraph{optimization.sentence, Tone::kStrong}};
  const auto change = [](uint64_t before, uint64_t after) {
    return format_bytes(static_cast<double>(after)) + " against " + format_bytes(static_cast<double>(before));
  };
  return {Paragraph{optimization.sentence, Tone::kGood},
          Facts{{"Recipe", optimization.best->recipe},
                {"Size", change(optimization.bytes, optimization.best->bytes)},
                {"Memory", change(optimization.memory[0].peak_bytes, optimization.memory[1].peak_bytes) +
                               ", at the peak"}},
          Heading{"To make it without ortprof"}, Code{"python", optimization.script}};
}

Document to_document(const Optimization& optimization) {
  Document document{optimization.title, {describe_search(optimization)}};
  document.add(describe_candidates(optimization));
  document.add(describe_winner(optimization));
  return document;
}

}  // namespace ortprof
