#include "ortprof/output/html/overview.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "ortprof/analysis/diff/ratio.hpp"
#include "ortprof/base/encoding.hpp"
#include "ortprof/base/machine.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/base/units.hpp"
#include "ortprof/experiment/tune/goal.hpp"
#include "ortprof/output/chart/charts.hpp"
#include "ortprof/output/document/documents.hpp"
#include "ortprof/output/html/markup.hpp"
#include "ortprof/output/wording.hpp"

namespace ortprof {
namespace {

/// The tabs hold every row, so the first screen need not.
constexpr size_t kMostRows = 12;
constexpr size_t kMostChanges = 8;

std::string card(const std::string& title, const std::string& body, std::string_view classes = "card") {
  if (body.empty()) return "";
  return fmt::format("<section class=\"{}\"><h2>{}</h2>\n{}</section>\n", classes, escape_markup(title),
                     body);
}

std::string tile(const std::string& label, const std::string& value, const std::string& detail,
                 Tone tone = Tone::kPlain) {
  return fmt::format("<div class=\"tile\"><span>{}</span><b class=\"{}\">{}</b><small>{}</small></div>\n",
                     escape_markup(label), class_of(tone), escape_markup(value), escape_markup(detail));
}

std::string notes_html(const std::vector<Note>& notes) {
  std::string html;
  for (const Note& note : notes) {
    html += "<article>" + to_html(Heading{to_string(note.code)}) + to_html(Paragraph{note.message}) +
            "</article>\n";
  }
  return card("Notes", html);
}

/// A long call may wrap after a bracket or before a dot, and not within a name.
std::string breakable(const std::string& code) {
  return replace_all(replace_all(escape_markup(code), "(", "(<wbr>"), ".", "<wbr>.");
}

std::string finding_html(const Finding& finding) {
  std::string html = "<article class=\"finding\">" + to_html(Heading{to_string(finding.code)}) +
                     to_html(Paragraph{finding.message});
  if (!finding.nodes.empty()) html += to_html(Paragraph{list_of(finding.nodes, 3), Tone::kQuiet});
  html += to_html(Paragraph{finding.advice, Tone::kStrong});
  for (const auto& [label, code] :
       {std::pair("ortprof", finding.flags), {"Python", finding.python}, {"C++", finding.cpp}}) {
    if (!code.empty())
      html += fmt::format("<pre><span>{}</span><code>{}</code></pre>", label, breakable(code));
  }

  if (finding.trial)
    html += to_html(Paragraph{trial_text(finding), finding.trial->helped() ? Tone::kGood : Tone::kPlain});
  for (const RemedyTrial& other : finding.other_trials)
    html += to_html(Paragraph{"Or " + other.flags + ": " + trial_text(other)});
  return html + "</article>\n";
}

std::string findings_card(const std::string& findings) {
  return card("Findings", findings.empty()
                              ? to_html(Paragraph{"No known cause of slowness shows here.", Tone::kQuiet})
                              : findings);
}

std::string tile_row(const std::string& tiles) { return "<div class=\"tiles\">\n" + tiles + "</div>\n"; }

std::string side_by_side(const std::string& wide, const std::string& narrow) {
  return fmt::format("<div class=\"columns\">\n<div>\n{}</div>\n<div>\n{}</div>\n</div>\n", wide, narrow);
}

std::string tiles_of(const Report& report) {
  const Summary& latency = report.latency_us;
  const bool is_measured = report.measured() != nullptr;
  const auto time = [unit = time_unit_for(latency.median)](double us) { return format_time(us, unit); };
  std::string html;
  if (latency.count > 0) {
    html += tile("Median latency", time(latency.median),
                 count_of(report.runs.counted, "run") +
                     (is_measured ? ", with no profiler" : " under ORT's profiler"));
    html += tile("Mean", time(latency.mean),
                 fmt::format("± {}, min {}", time(latency.stddev), time(latency.min)));
    if (const auto tail = reliable_percentiles(latency); !tail.empty()) {
      const auto& [name, us] = tail[std::min<size_t>(tail.size(), 2) - 1];
      html += tile(name, time(us), "max " + time(latency.max));
    }
  } else if (report.startup.init_us) {
    html += tile("Initialise", format_time(*report.startup.init_us), "no run was timed");
  }
  if (const std::optional<double> device_us = report.grouping.totals.device_us)
    html += tile("Device time", format_time(*device_us), "kernels and copies, per run");
  if (report.runs_per_second) {
    html += tile("Runs a second", format_count(*report.runs_per_second),
                 report.busy_cores ? fmt::format("at {:.0f}% CPU", 100 * *report.busy_cores) : "");
  }
  if (report.memory.peak_bytes > 0) {
    html += tile("Peak memory", format_bytes(static_cast<double>(report.memory.peak_bytes)), "resident");
  } else if (!report.node_rows.empty()) {
    html += tile("Nodes", format_count(static_cast<double>(report.node_rows.size())),
                 format_count(report.grouping.totals.calls_per_run) + " calls per run");
  }
  return html;
}

std::string program_tiles(const Report& report) {
  const ProgramRun& run = report.profile->program.value().typical_run();
  std::string html =
      tile("Wall time", format_time(run.wall_us), fmt::format("exit status {}", run.exit_status));
  for (const auto& [label, us] : {std::pair("In runs", run.runs_us),
                                  {"Starting sessions", run.start_us},
                                  {"Outside ONNX Runtime", run.outside_us()}})
    html += tile(label, format_time(us), format_share(us / run.wall_us));
  return html +
         tile("Peak memory", format_bytes(static_cast<double>(peak_bytes(report))), "of the largest process");
}

std::string generation_tiles(const Report& report) {
  const GenerationFigures& figures = report.generation.value();
  const Generation& generation = report.profile->generation.value();
  std::string html = tile("First token", format_time(figures.first_token_us.median),
                          "after a prompt of " + count_of(generation.prompt_tokens, "token"));
  if (figures.tokens_per_second)
    html += tile("Tokens a second", format_count(*figures.tokens_per_second),
                 fmt::format("{} each, p90 {}", format_time(figures.token_us.median),
                             format_time(figures.token_us.p90)));
  return html +
         tile("Weights", format_bytes(static_cast<double>(generation.weight_bytes)),
              "and a cache of " + format_bytes(static_cast<double>(generation.cache_bytes))) +
         tile("Peak memory", format_bytes(static_cast<double>(report.memory.peak_bytes)), "resident");
}

std::string top_rows_card(const Report& report) {
  const Totals& totals = report.grouping.totals;
  const std::string title = (totals.device_us ? "Device time by " : "Time by ") + keys_name(report.view);
  if (totals.runs == 0) return card(title, to_html(Paragraph{"No node was timed.", Tone::kQuiet}));
  const View view = at_most(kMostRows, report.view);
  const Shortened shown = shorten(*report.profile, report.grouping, view);
  Table table{{{"Name", true}, {view.has(Key::kRun) ? "Time" : "Per run"}, {"Share"}, {"Calls", false, 1}}};
  double largest = 1e-9;
  const auto add = [&](const Row& row, const std::string& name, Tone tone) {
    const double share = totals.share_of(row);
    largest = std::max(largest, share);
    table.lines.push_back({{name, format_time(totals.time_of(row)), format_share(share),
                            row.calls_per_run > 0 ? format_count(row.calls_per_run) : ""},
                           share,
                           tone});
  };
  for (const Row& row : shown.rows) add(row, row_name(*report.profile, view, row), Tone::kPlain);
  for (const auto& [name, row] : sum_rows(shown, totals, view)) {
    if (!totals.device_us || !std::isnan(row.share))
      add(row, name, Tone::kQuiet);  // slow calls are the host's
  }
  if (!totals.device_us) table.caption = describe_slow_calls(report);
  for (Table::Line& line : table.lines) *line.bar /= largest;
  return card(title, to_html(table));
}

/// `table` has a line for each trial.
void add_gain_bars(const std::vector<Trial>& trials, Table& table) {
  double largest = 1;
  for (const Trial& trial : trials) largest = std::max(largest, trial.speedup.value_or(0));
  for (size_t at = 0; const Trial& trial : trials)
    table.lines.at(at++).bar = trial.speedup.value_or(0) / largest;
}

std::string blocks_html(const Blocks& blocks) {
  std::string html;
  for (const DocumentBlock& block : blocks)
    html += std::visit([](const auto& held) { return to_html(held); }, block);
  return html;
}

/// The script draws into it.
constexpr std::string_view kPlaceForCurves = "<div id=\"curves\" class=\"pair\"></div>\n";

}  // namespace

std::string overview_html(const Report& report) {
  std::string findings;
  for (const Finding& finding : report.findings) findings += finding_html(finding);
  if (!report.ruled_out.empty()) findings += to_html(describe_ruled_out(report.ruled_out));
  if (report.profile->program) {
    return tile_row(program_tiles(report)) + card("Sessions", to_html(program_table(report))) +
           "<div id=\"program\"></div>\n" + side_by_side(findings_card(findings), notes_html(report.notes));
  }
  if (report.generation) {
    return tile_row(generation_tiles(report)) + card("Phases", to_html(parts_table(report))) +
           std::string(kPlaceForCurves) +
           side_by_side(findings_card(findings),
                        card("This generation", to_html(describe_generation(report)), "card settings") +
                            notes_html(report.notes));
  }
  if (!report.parts.empty()) {
    return card(report.sessions.size() > 1 ? "Sessions" : "Phases", to_html(parts_table(report))) +
           side_by_side(findings_card(findings), notes_html(report.notes));
  }
  Facts facts = describe_setup(report);
  std::ranges::move(describe_method(report), std::back_inserter(facts));
  if (const Session* session = report.measured()) facts.push_back({"Machine", session->machine.cpu});
  std::ranges::move(describe_statistics(report), std::back_inserter(facts));
  std::string wide = top_rows_card(report);
  if (!report.samples.empty() && !report.profile->has_steps())
    wide += card("Slowest samples", to_html(samples_table(report, at_most(kMostChanges, {}))));
  std::string narrow = findings_card(findings) + notes_html(report.notes);
  (findings.empty() ? narrow : wide) += card("This profile", to_html(facts), "card settings");
  return tile_row(tiles_of(report)) + side_by_side(wide, narrow) +
         std::string(report.samples.empty() || report.profile->has_steps() ? "" : kPlaceForCurves);
}

std::string overview_html(const Sweep& sweep) {
  std::string findings;
  for (const Finding& finding : sweep.findings()) findings += finding_html(finding);
  return std::string(kPlaceForCurves) + card("Sizes", to_html(points_table(sweep))) +
         side_by_side(findings_card(findings),
                      card("This sweep", to_html(describe_sweep(sweep))) + notes_html(notes_of(sweep)));
}

std::string overview_html(const Comparison& comparison) {
  const Paragraph verdict = describe_verdict(comparison);
  const Tone tone = verdict.tone == Tone::kStrong ? Tone::kPlain : verdict.tone;
  std::string tiles = tile("Verdict on B", to_string(comparison.verdict),
                           fmt::format("at a threshold of {:g}%", 100 * comparison.threshold), tone);
  if (const std::optional<Ratio>& ratio = comparison.ratio) {
    tiles += tile("B's time over A's", fmt::format("{:.3f}×", ratio->value),
                  ratio->has_interval() ? fmt::format("95% interval {:.3f} to {:.3f}", ratio->interval.low,
                                                      ratio->interval.high)
                                        : "too few runs for an interval");
  }
  for (const size_t side : {0, 1})
    tiles += tile(side == 0 ? "A" : "B", format_time(typical_us(comparison, side)), comparison.labels[side]);

  if (const auto& [a, b] = comparison.memory; a.peak_bytes > 0 && b.peak_bytes > 0)
    tiles += tile("B's peak memory", format_bytes(static_cast<double>(b.peak_bytes)),
                  "against " + format_bytes(static_cast<double>(a.peak_bytes)));
  if (const std::vector<OutputDifference>& outputs = comparison.pairing.outputs; !outputs.empty())
    tiles +=
        tile("B's error", largest_error(outputs) ? format_error(largest_error(outputs)) : "mismatch",
             "in its worst output", outputs_agree(outputs, kOutputTolerance) ? Tone::kPlain : Tone::kBad);
  std::string findings;
  for (const Finding& finding : comparison.findings) findings += finding_html(finding);
  const std::string changes =
      comparison.rows.empty() ? ""
                              : to_html(changes_table(comparison, at_most(kMostChanges, comparison.view)));
  return tile_row(tiles) +
         card("Changes",
              to_html(verdict) + to_html(describe_costs(comparison)) +
                  (comparison.phases.empty() ? "" : to_html(phases_table(comparison))) + changes,
              "card changes") +
         card("Error by node", blocks_html(describe_accuracy(comparison, comparison.view)), "card changes") +
         side_by_side(card("The sides", to_html(describe_sides(comparison))),
                      (findings.empty() ? "" : findings_card(findings)) + notes_html(comparison.notes) +
                          card("Outputs", blocks_html(describe_outputs(comparison))));
}

std::string overview_html(const Optimization& optimization) {
  std::string tiles = tile("Speed-up", "none", "nothing was faster");
  if (const std::optional<Candidate>& best = optimization.best) {
    const Ratio& gain = best->speedup.value();
    tiles = tile("Speed-up", fmt::format("{:.2f}×", gain.value),
                 fmt::format("95% interval {:.2f} to {:.2f}", gain.interval.low, gain.interval.high),
                 Tone::kGood) +
            tile("Error", optimization.format_error(best->error),
                 "on " + count_of(optimization.held_out_samples, "sample")) +
            tile("Latency", format_time(gain.a), "against " + format_time(gain.b)) +
            tile("Size", format_bytes(static_cast<double>(best->bytes)),
                 "against " + format_bytes(static_cast<double>(optimization.bytes)));
  }
  const std::string chart =
      fmt::format(R"(<img class="chart" alt="Speed against error" src="data:image/svg+xml;base64,{}">)",
                  base64_encode(write_svg(draw_chart(optimization))));
  return tile_row(tiles) +
         card("Candidates", chart + blocks_html(describe_candidates(optimization)), "card changes") +
         side_by_side(
             card("Result", blocks_html(describe_winner(optimization))),
             card("This search", to_html(describe_search(optimization))) + notes_html(optimization.notes));
}

std::string overview_html(const Tuning& tuning) {
  const std::optional<Interval>& interval = tuning.speedup_interval;
  const std::string tiles =
      tile("Gain", tuning.improved ? fmt::format("{:.2f}×", tuning.speedup) : "none",
           !tuning.improved ? "nothing beat the baseline"
           : interval       ? fmt::format("95% interval {:.2f} to {:.2f}", interval->low, interval->high)
                            : "not measured again",
           tuning.improved ? Tone::kGood : Tone::kPlain) +
      tile("Baseline", format_value(tuning.baseline_value, tuning.goal), to_string(tuning.goal)) +
      tile("Best", format_value(tuning.best_value, tuning.goal), to_string(tuning.goal)) +
      tile("Trials", format_count(static_cast<double>(tuning.trials.size())),
           fmt::format("in {:.0f} s", tuning.seconds));
  Table trials = trials_table(tuning);
  add_gain_bars(tuning.trials, trials);
  Facts facts = describe_search(tuning);
  std::ranges::move(describe_failed_trials(tuning), std::back_inserter(facts));
  return tile_row(tiles) +
         side_by_side(card("Result", blocks_html(describe_winner(tuning))) +
                          card("Trials", tuning.trials.empty() ? "" : to_html(trials), "card changes"),
                      card("This search", to_html(facts)) + notes_html(tuning.notes));
}

}  // namespace ortprof
