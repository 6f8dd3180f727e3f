#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "ortprof/analysis/diff/ratio.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/base/units.hpp"
#include "ortprof/output/document/documents.hpp"
#include "ortprof/output/wording.hpp"

namespace ortprof {
namespace {

Tone tone_of(std::optional<ChangeStatus> status) {
  return status == ChangeStatus::kFaster   ? Tone::kGood
         : status == ChangeStatus::kSlower ? Tone::kBad
                                           : Tone::kPlain;
}

std::string signed_time(double us) { return (us > 0 ? "+" : "") + format_time(us); }

Table::Line line_of(const ChangedRow& row, std::string name, double largest_us) {
  const double change_us = row.b_us - row.a_us;
  return {{row.status == ChangeStatus::kAdded ? "" : format_time(row.a_us),
           row.status == ChangeStatus::kRemoved ? "" : format_time(row.b_us), signed_time(change_us),
           row.change_interval ? "± " + format_time(row.change_interval->high - change_us) : "",
           describe_change(row), std::move(name)},
          largest_us > 0 ? std::min(1.0, std::abs(change_us) / largest_us) : 0,
          tone_of(row.status)};
}

}  // namespace

Facts describe_sides(const Comparison& comparison) {
  Facts facts;
  for (const size_t side : {0, 1}) {
    const Report& report = comparison.sides[side];
    facts.push_back({side == 0 ? "A" : "B", fmt::format("{}: {}", comparison.labels[side],
                                                        format_time(typical_us(comparison, side)))});
    if (report.generation)
      facts.push_back({"", fmt::format("{}, for {} and {} tokens", describe_speed(*report.generation),
                                       report.profile->generation->prompt_tokens,
                                       report.profile->generation->token_ids.size())});
    if (comparison.is_of_workloads() && report.profile->program) {
      facts.push_back({"", count_of(comparison.samples[side], "run") + " of the program", Tone::kQuiet});
      continue;
    }
    facts.push_back(
        {"",
         fmt::format("{}{} in {} {}", report.measured() != nullptr ? describe_runtime(report) + "; " : "",
                     report.generation ? count_of(report.generation->first_token_us.count, "generation")
                                       : count_of(report.runs.counted, "run"),
                     comparison.samples[side],
                     comparison.samples[side] > 1                    ? to_string(comparison.sample_kind)
                     : comparison.sample_kind == SampleKind::kBlocks ? "block"
                                                                     : "process"),
         Tone::kQuiet});
  }
  const Session* a = comparison.sides[0].measured();
  const Session* b = comparison.sides[1].measured();
  const bool differ = a != nullptr && b != nullptr && has_note(comparison.notes, NoteCode::kDifferentInputs);
  for (const auto& [session, label] :
       {std::pair(a, differ ? "Inputs A" : "Inputs"), {differ ? b : nullptr, "Inputs B"}}) {
    if (session != nullptr)
      std::ranges::move(describe_inputs(session->inputs, label), std::back_inserter(facts));
  }
  return facts;
}

Table changes_table(const Comparison& comparison, const View& view) {
  Table table{{{comparison.on_device ? "A, device" : "A"},
               {comparison.on_device ? "B, device" : "B"},
               {"Change"},
               {"95%", false, 1},
               {"Verdict"},
               {"By " + keys_name(comparison.view), true}}};
  double largest_us = 0;
  for (const ChangedRow& row : comparison.rows)
    largest_us = std::max(largest_us, std::abs(row.b_us - row.a_us));
  const auto [rows, hidden, rest] = shorten(comparison, view);
  ChangedRow total = rest;
  for (const ChangedRow& row : rows) {
    table.lines.push_back(line_of(row, describe_row(comparison, row), largest_us));
    total.a_us += row.a_us;
    total.b_us += row.b_us;
  }
  const auto add_sum = [&](const ChangedRow& sum, std::string name, Tone tone) {
    Table::Line& line = table.lines.emplace_back(line_of(sum, std::move(name), largest_us));
    line.bar.reset();
    line.tone = tone;
  };
  if (hidden > 0) add_sum(rest, rest_name(hidden), Tone::kQuiet);
  if (!view.splits_runs()) add_sum(total, "all nodes", Tone::kStrong);
  if (comparison.is_of_workloads()) add_sum(total, "all", Tone::kStrong);
  if (std::ranges::count(rows, ChangeStatus::kSame, &ChangedRow::status) > 0)
    table.caption = "~ is within the threshold, or may be chance among so many rows.";
  return table;
}

namespace {

double badness(const OutputDifference& output) {
  return !output.mismatch.empty() ? HUGE_VAL
                                  : output.size() + (output.is_discrete && output.size() > 0 ? 1e9 : 0);
}

Table outputs_table(std::vector<OutputDifference> outputs) {
  constexpr size_t kMost = 5;
  std::ranges::stable_sort(outputs, std::greater(), badness);
  Table table{{{"Error"}, {"Largest"}, {"Cosine"}, {"Output", true}}};
  for (const OutputDifference& output : std::span(outputs).first(std::min(outputs.size(), kMost))) {
    const Tone tone = output.agrees_within(kOutputTolerance) ? Tone::kPlain : Tone::kBad;
    if (output.mismatch.empty()) {
      table.lines.push_back({{format_error(output.size()) + (output.is_discrete ? " unequal" : ""),
                              output.is_discrete ? "" : fmt::format("{:.3g}", output.max_absolute),
                              output.is_discrete ? "" : fmt::format("{:.6f}", output.cosine), output.name},
                             {},
                             tone});
    } else {
      table.lines.push_back({{"", "", "", output.name + ": " + output.mismatch}, {}, tone});
    }
  }
  if (outputs.size() > kMost)
    table.lines.push_back({{"", "", "", fmt::format("({} more that differ no more)", outputs.size() - kMost)},
                           {},
                           Tone::kQuiet});
  return table;
}

}  // namespace

Paragraph describe_verdict(const Comparison& comparison) {
  const Verdict verdict = comparison.verdict;
  return {comparison.sentence,
          verdict == Verdict::kFaster && outputs_agree(comparison.pairing.outputs, kOutputTolerance)
              ? Tone::kGood
          : verdict == Verdict::kSlower ? Tone::kBad
                                        : Tone::kStrong};
}

Facts describe_costs(const Comparison& comparison) {
  Facts facts;
  const auto change = [&](uint64_t ProcessMemory::* figure) {
    const auto a = static_cast<double>(comparison.memory[0].*figure),
               b = static_cast<double>(comparison.memory[1].*figure);
    return a > 0 && b > 0 ? fmt::format("{} against {} ({:+.0f}%)", format_bytes(b), format_bytes(a),
                                        std::round(100 * (b / a - 1)) + 0.0)
                          : "";
  };
  if (const std::string peak = change(&ProcessMemory::peak_bytes), held = change(&ProcessMemory::held_bytes);
      !peak.empty())
    facts.push_back(
        {"Memory", fmt::format("B peaks at {}{}", peak, held.empty() ? "" : ", and holds " + held)});
  const std::vector<OutputDifference>& outputs = comparison.pairing.outputs;
  if (outputs.empty()) return facts;
  const OutputDifference& worst = *std::ranges::max_element(outputs, {}, badness);
  const bool are_masked =
      std::ranges::any_of(outputs, [](const OutputDifference& output) { return output.masked > 0; });
  facts.push_back({"Error",
                   outputs_agree(outputs, 0)
                       ? (are_masked ? "none: the outputs are identical, where they are not masked"
                                     : "none: the outputs are identical")
                   : !worst.mismatch.empty()
                       ? worst.name + ": " + worst.mismatch
                       : fmt::format("{} {} {}", format_error(worst.size()),
                                     worst.is_discrete ? "of the elements differ in" : "in", worst.name),
                   outputs_agree(outputs, kOutputTolerance) ? Tone::kPlain : Tone::kBad});
  return facts;
}

Blocks describe_outputs(const Comparison& comparison) {
  if (outputs_agree(comparison.pairing.outputs, 0)) return {};
  return {outputs_table(comparison.pairing.outputs)};
}

Document to_document(const Comparison& comparison) {
  Facts facts = describe_costs(comparison);
  std::ranges::move(describe_sides(comparison), std::back_inserter(facts));
  Document document{comparison.title(), {describe_verdict(comparison), std::move(facts)}};
  if (!comparison.phases.empty()) document.blocks.emplace_back(phases_table(comparison));
  if (!comparison.rows.empty()) document.blocks.emplace_back(changes_table(comparison, comparison.view));
  document.add(describe_outputs(comparison));
  document.add(describe_accuracy(comparison, comparison.view));
  add_findings(comparison.findings, document);
  return document;
}

}  // namespace ortprof
