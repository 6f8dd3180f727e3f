#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "ortprof/base/text.hpp"
#include "ortprof/base/units.hpp"
#include "ortprof/report/document/documents.hpp"

namespace ortprof {
namespace {

Tone tone_of(const std::string& status) {
  return status == "faster" ? Tone::kGood : status == "slower" ? Tone::kBad : Tone::kPlain;
}

std::string signed_time(double us) { return (us > 0 ? "+" : "") + format_time(us); }

Facts describe_sides(const Comparison& comparison) {
  Facts facts;
  for (const size_t side : {0, 1}) {
    const Report& report = comparison.sides[side];
    const double us = !comparison.ratio ? report.latency_us.median
                      : side == 0       ? comparison.ratio->a
                                        : comparison.ratio->b;
    facts.push_back({side == 0 ? "A" : "B", fmt::format("{}: {}", comparison.labels[side], format_time(us))});
    facts.push_back(
        {"",
         fmt::format("{}{} in {} {}", report.profile->measurement ? describe_runtime(report) + "; " : "",
                     count_of(report.runs.counted, "run"), comparison.samples[side], comparison.sample_kind),
         Tone::kQuiet});
  }
  if (const auto& measurement = comparison.sides[0].profile->measurement)
    std::ranges::move(describe_inputs(measurement->inputs), std::back_inserter(facts));
  return facts;
}

Table::Line line_of(const ChangedRow& row, std::string name, double largest_us) {
  const double change_us = row.b_us - row.a_us;
  const bool moved = tone_of(row.status) != Tone::kPlain;
  // A change that may be noise gets no figure.
  const std::string status = moved ? fmt::format("{:+.0f}% {}", 100 * change_us / row.a_us, row.status)
                             : row.status == "same" ? "~"
                                                    : row.status;
  return {{row.status == "added" ? "" : format_time(row.a_us),
           row.status == "removed" ? "" : format_time(row.b_us), signed_time(change_us),
           row.change_interval ? "± " + format_time(row.change_interval->high - change_us) : "",
           moved && row.a_us == 0 ? row.status : status, std::move(name)},
          largest_us > 0 ? std::min(1.0, std::abs(change_us) / largest_us) : 0,
          tone_of(row.status)};
}

Table table_of(const Comparison& comparison) {
  const View& view = comparison.view;
  std::vector<std::string_view> keys;
  for (const Key key : view.by) keys.push_back(to_string(key));
  Table table{{{comparison.on_device ? "A, device" : "A"},
               {comparison.on_device ? "B, device" : "B"},
               {"Change"},
               {"95%", false, 1},
               {"Verdict"},
               {fmt::format("By {}", fmt::join(keys, ", ")), true}}};
  double largest_us = 0;
  for (const ChangedRow& row : comparison.rows)
    largest_us = std::max(largest_us, std::abs(row.b_us - row.a_us));
  ChangedRow rest;
  ChangedRow total;
  size_t hidden = 0;
  for (const ChangedRow& row : comparison.rows) {
    std::string name = describe_row(comparison, row);
    const bool shown =
        (view.top == 0 || table.lines.size() < view.top) &&
        std::ranges::any_of(row.keys, [&](const std::string& key) { return view.matches(key); });
    if (shown) table.lines.push_back(line_of(row, std::move(name), largest_us));
    hidden += shown ? 0 : 1;
    for (ChangedRow* sum : {&total, shown ? nullptr : &rest}) {
      if (sum != nullptr)
        std::tie(sum->a_us, sum->b_us) = std::pair(sum->a_us + row.a_us, sum->b_us + row.b_us);
    }
  }
  const auto add_sum = [&](const ChangedRow& sum, std::string name, Tone tone) {
    Table::Line& line = table.lines.emplace_back(line_of(sum, std::move(name), largest_us));
    line.bar.reset();
    line.tone = tone;
  };
  if (hidden > 0) add_sum(rest, fmt::format("({} more)", hidden), Tone::kQuiet);
  add_sum(total, "all nodes", Tone::kStrong);
  return table;
}

Table outputs_table(std::vector<OutputDifference> outputs) {
  constexpr size_t kMost = 5;
  std::ranges::stable_sort(outputs, std::greater(), [](const OutputDifference& output) {
    return output.mismatch.empty() ? output.max_relative : HUGE_VAL;
  });
  Table table{{{"Largest error"}, {"Relative"}, {"Cosine"}, {"Output", true}}};
  for (const OutputDifference& output : std::span(outputs).first(std::min(outputs.size(), kMost))) {
    const Tone tone = output.agrees_within(kOutputTolerance) ? Tone::kPlain : Tone::kBad;
    if (output.mismatch.empty()) {
      table.lines.push_back(
          {{fmt::format("{:.3g}", output.max_absolute), fmt::format("{:.3g}", output.max_relative),
            fmt::format("{:.6f}", output.cosine), output.name},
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

std::string describe_row(const Comparison& comparison, const ChangedRow& row) {
  std::string name = fmt::format("{}", fmt::join(row.keys, ", "));
  const auto [before, after] = std::pair(row.nodes[0].size(), row.nodes[1].size());
  if (!comparison.view.has(Key::kNode) || before == 0 || after == 0 || before + after == 2) return name;
  return fmt::format("{} became {}: {}", count_of(before, "node"), after, name);
}

Document to_document(const Comparison& comparison) {
  const Tone tone = tone_of(comparison.verdict);
  Document document{"B against A",
                    {Paragraph{comparison.sentence, tone == Tone::kPlain ? Tone::kStrong : tone},
                     describe_sides(comparison)}};
  if (!comparison.rows.empty()) document.blocks.emplace_back(table_of(comparison));
  if (comparison.outputs.empty()) return document;
  if (outputs_agree(comparison.outputs, 0)) {
    document.blocks.emplace_back(Paragraph{"The outputs are identical."});
  } else {
    document.blocks.emplace_back(outputs_table(comparison.outputs));
  }
  return document;
}

}  // namespace ortprof
