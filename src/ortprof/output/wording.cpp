#include "ortprof/output/wording.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "ortprof/base/text.hpp"
#include "ortprof/base/units.hpp"
#include "ortprof/profile/provider.hpp"
#include "ortprof/profile/session_settings.hpp"
#include "ortprof/profile/tensor_shape.hpp"
#include "ortprof/stats/summary.hpp"

namespace ortprof {
namespace {

/// Leaves out a count of 0 threads.
std::string runtime_text(const Report& measured, int threads, const Traffic& traffic) {
  std::string text = fmt::format("ONNX Runtime {}, {}", measured.profile->sessions.front().runtime.version,
                                 describe_providers(measured));
  if (threads > 0) text += ", " + count_of(static_cast<size_t>(threads), "thread");
  if (traffic.concurrency > 1) text += fmt::format(", {} requests at once", traffic.concurrency);
  if (traffic.rate > 0) text += fmt::format(", {} requests/s", format_count(traffic.rate));
  return traffic.io_binding ? text + ", IO binding" : text;
}

std::string flags_text(const SessionSettings& settings) {
  const std::vector<std::string> flags = to_flags(settings);
  return flags.empty() ? "" : " · " + join_for_shell(flags);
}

}  // namespace

View at_most(size_t rows, View view) {
  if (view.top == 0 || view.top > rows) view.top = rows;
  return view;
}

std::string rest_name(size_t hidden) {
  return fmt::format("({} more)", format_count(static_cast<double>(hidden)));
}

std::vector<SumRow> sum_rows(const Shortened& shown, const Totals& totals, const View& view) {
  std::vector<SumRow> rows;
  if (shown.hidden > 0) rows.push_back({rest_name(shown.hidden), shown.rest});
  if (view.has(Key::kKernel) || view.splits_runs()) return rows;
  rows.push_back({std::string(kOutsideName), outside_row(totals, view)});
  for (const auto& [name, us] : {std::pair("(slow calls)", totals.slow_calls_us),
                                 {"(pauses outside nodes)", totals.slow_outside_us}}) {
    if (us > 0)
      rows.push_back({name, {.typical_us = us, .share = NAN, .device_share = NAN, .running_share = NAN}});
  }
  return rows;
}

std::string describe_slow_calls(const Report& report) {
  if (report.grouping.totals.slow_calls_us == 0 || report.view.has(Key::kKernel)) return "";
  constexpr size_t kMostNamed = 3;
  std::vector<std::string> parts;
  for (const SlowNode& slow : report.slow_nodes | std::views::take(kMostNamed)) {
    const std::string name = after_parents(*report.profile, slow.node, report.profile->nodes[slow.node].name);
    parts.push_back(
        slow.runs.size() == 1
            ? fmt::format("{} +{} in run {}", name, format_time(slow.excess_us), slow.runs.front())
            : fmt::format("{} +{} in {}, most in run {}", name, format_time(slow.excess_us),
                          count_of(slow.runs.size(), "run"), slow.runs.front()));
  }
  if (report.slow_nodes.size() > kMostNamed)
    parts.push_back("and " + count_of(report.slow_nodes.size() - kMostNamed, "more node"));
  return fmt::format("Slow calls, far above their node's usual time, have no share: {}.",
                     fmt::join(parts, "; "));
}

std::string keys_name(const View& view) {
  std::vector<std::string> names;
  names.reserve(view.by.size());
  for (const Key key : view.by) names.push_back(key == Key::kOp ? "operator" : to_string(key));
  return fmt::format("{}", fmt::join(names, " and "));
}

std::string after_parents(const Profile& profile, uint32_t node, const std::string& name) {
  const std::string parents = parent_path(profile, node);
  return parents.empty() ? name : parents + " > " + name;
}

std::string row_name(const Profile& profile, const View& view, const Row& row) {
  std::string name;
  for (size_t at = 0; const Key key : view.by) {
    if (at > 0) name += ", ";
    if (key == Key::kRun) name += "run ";
    if (key == Key::kNode && row.node != kNone && profile.nodes[row.node].parent != kNone)
      name += parent_path(profile, row.node) + " > ";
    name += row.keys[at++];
  }
  return name;
}

std::string describe_providers(const Report& report) {
  std::vector<std::string> parts;
  for (const ProviderUse& use : report.providers) {
    parts.push_back(short_provider_name(use.provider) +
                    (report.providers.size() > 1 ? " (" + count_of(use.nodes, "node") + ")" : ""));
  }
  if (parts.empty() && report.measured() != nullptr) {
    for (const std::string& provider : report.measured()->runtime.providers)
      parts.push_back(short_provider_name(provider));
  }
  return list_of(parts);
}

std::string describe_runtime(const Report& measured) {
  const Session& measurement = measured.profile->sessions.front();
  return runtime_text(measured, measurement.threads, measurement.traffic);
}

std::string describe_settings(const Sweep& sweep) {
  const Report& first = sweep.points.front().report;
  const Session& measurement = first.profile->sessions.front();
  int threads = measurement.threads;
  Traffic traffic = measurement.traffic;
  for (const Sweep::Point& point : sweep.points) {
    const Session& own = point.report.profile->sessions.front();
    if (own.threads != threads) threads = 0;
    if (own.traffic.concurrency != traffic.concurrency) traffic.concurrency = 1;
  }
  SessionSettings others = measurement.settings;
  others.threads = 0;
  return runtime_text(first, threads, traffic) + flags_text(others);
}

std::string describe_settings(const Report& report) {
  if (report.profile->program) {
    const ProgramRun& run = report.profile->program->typical_run();
    return fmt::format("{}: {} in runs, {} starting sessions, {} outside ONNX Runtime",
                       format_time(run.wall_us), format_time(run.runs_us), format_time(run.start_us),
                       format_time(run.outside_us()));
  }
  if (report.sessions.size() > 1 && report.profile->latency_instrument() == Instrument::kNone &&
      !report.generation)
    return fmt::format("ONNX Runtime {}, {}", report.profile->sessions.front().runtime.version,
                       count_of(report.sessions.size(), "session"));
  const Session* measurement = report.measured();
  std::vector<std::string> parts;
  if (measurement == nullptr) {
    for (const ProviderUse& use : report.providers) parts.push_back(short_provider_name(use.provider));
    return "ONNX Runtime trace" + (parts.empty() ? "" : ", " + list_of(parts));
  }
  const std::string text = describe_runtime(report) + flags_text(measurement->settings);
  for (const InputSummary& input : measurement->inputs)
    parts.push_back(input.name + " " + describe_shape(input));
  return parts.empty() ? text : text + " · " + list_of(parts, 3);
}

std::string describe_change(const ChangedRow& row) {
  if (!row.status) return "";
  if (row.status == ChangeStatus::kSame) return "~";
  if ((row.status != ChangeStatus::kFaster && row.status != ChangeStatus::kSlower) || row.a_us == 0)
    return to_string(*row.status);
  return fmt::format("{:+.0f}% {}", 100 * (row.b_us - row.a_us) / row.a_us, to_string(*row.status));
}

std::string describe_speed(const GenerationFigures& generation) {
  return "First token in " + format_time(generation.first_token_us.median) +
         (generation.tokens_per_second
              ? fmt::format(", then {} tokens/s", format_count(*generation.tokens_per_second))
              : "");
}

std::string status_text(const Trial& trial) { return replace_all(to_string(trial.status), "-", " "); }

uint64_t peak_bytes(const Report& report) {
  if (report.profile->program) {
    std::vector<double> peaks;
    for (const ProgramRun& run : report.profile->program->runs)
      peaks.push_back(static_cast<double>(run.peak_bytes));
    return static_cast<uint64_t>(median(std::move(peaks)));
  }
  uint64_t peak = 0;
  for (const Source& source : report.profile->sources) peak = std::max(peak, source.memory.peak_bytes);
  return peak;
}

double typical_us(const Comparison& comparison, size_t side) {
  if (!comparison.ratio) return comparison.sides[side].latency_us.median;
  return side == 0 ? comparison.ratio->a : comparison.ratio->b;
}

std::string describe_row(const Comparison& comparison, const ChangedRow& row) {
  std::string name = fmt::format("{}", fmt::join(row.keys, ", "));
  const auto [before, after] = std::pair(row.nodes[0].size(), row.nodes[1].size());
  if (const size_t side = before > 0 ? 0 : 1;
      comparison.view.by.front() == Key::kNode && before + after > 0) {
    name = after_parents(*comparison.sides[side].profile, row.nodes[side].front(), name);
  }
  if (!(comparison.view.has(Key::kNode) || comparison.view.has(Key::kOp)) || before == 0 || after == 0)
    return name;
  const std::array ops{ops_of(comparison, row, 0), ops_of(comparison, row, 1)};
  if (!comparison.view.has(Key::kNode)) {
    if (ops[0] == ops[1]) return name;
    return fmt::format("{}{} became {}", comparison.view.by.size() > 1 ? name + ": " : "", list_of(ops[0], 2),
                       list_of(ops[1], 3));
  }
  if (before + after == 2)
    return ops[0] == ops[1] ? name : fmt::format("{} became {}: {}", ops[0].front(), ops[1].front(), name);
  return fmt::format("{} became {}: {}", count_of(before, "node"), after, name);
}

std::string remedy_text(const Finding& finding) {
  return fmt::format("{} In ortprof: {}.{}{}", finding.advice, finding.flags,
                     finding.python.empty() ? "" : " In ORT: ", finding.python);
}

std::string trial_text(const RemedyTrial& trial) {
  if (!trial.failure.empty()) return "It does not work here: " + trial.failure;
  const std::string interval = fmt::format("{:.2f} times as fast (95% interval {:.2f} to {:.2f})",
                                           trial.speedup, trial.low, trial.high);
  if (trial.code == FindingCode::kMemoryHeld) {
    const auto saved = [](uint64_t before, uint64_t after) {
      return (after <= before ? "saves " : "costs ") +
             format_bytes(std::abs(static_cast<double>(before) - static_cast<double>(after)));
    };
    if (trial.peak_before == 0)
      return fmt::format("With it the process holds {}, and runs {}.",
                         format_bytes(static_cast<double>(trial.held_bytes)), interval);
    return fmt::format("It {} at the peak and {} between runs, and runs {}.",
                       saved(trial.peak_before, trial.peak_bytes), saved(trial.held_before, trial.held_bytes),
                       interval);
  }
  const std::string gain = (trial.code == FindingCode::kSlowStart          ? "it starts "
                            : trial.code == FindingCode::kThreadsDoNotHelp ? "for each core, "
                                                                           : "") +
                           interval + (trial.error ? ", with an error of " + format_error(trial.error) : "");
  return fmt::format("{}: {}.",
                     trial.helped()      ? "It helps"
                     : trial.rules_out() ? "It did not help here"
                                         : "A brief trial did not settle it, and --verify takes longer",
                     gain);
}

std::string trial_text(const Finding& finding) { return finding.trial ? trial_text(*finding.trial) : ""; }

std::vector<std::pair<const char*, double>> reliable_percentiles(const Summary& latency) {
  std::vector<std::pair<const char*, double>> percentiles;
  for (const auto& [name, us, fewest] :
       {std::tuple("p90", latency.p90, 10U), {"p99", latency.p99, 100U}, {"p99.9", latency.p999, 1000U}}) {
    if (latency.count >= fewest) percentiles.emplace_back(name, us);
  }
  return percentiles;
}

}  // namespace ortprof
