#include "ortprof/report/document/documents.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ortprof/base/text.hpp"
#include "ortprof/base/units.hpp"
#include "ortprof/profile/provider.hpp"

namespace ortprof {

Document to_document(const Sweep& sweep) {
  const Report& last = sweep.points.back().report;
  Table table{{{"Median"},
               {"p99", false, 1},
               {"Runs/s"},
               {"Items/s"},
               {"Memory", false, 2},
               {"Size", true},
               {"Costliest", true, 3}}};
  double slowest_us = 0;
  for (const Sweep::Point& point : sweep.points)
    slowest_us = std::max(slowest_us, point.report.latency_us.median);
  for (const Sweep::Point& point : sweep.points) {
    const Report& report = point.report;
    const std::vector<Row>& rows = report.grouping.rows;
    const std::optional<double> items = point.items_per_second();
    table.lines.push_back(
        {{format_time(report.latency_us.median), format_time(report.latency_us.p99),
          format_count(report.runs_per_second.value_or(0)), items ? format_count(*items) : "",
          format_bytes(static_cast<double>(report.profile->measurement.value().memory.peak_bytes)),
          point.label,
          rows.empty() ? ""
                       : fmt::format("{} {}", rows.front().keys.front(), format_share(rows.front().share))},
         report.latency_us.median / slowest_us});
  }
  Document document{last.subject(), {Facts{{"Runtime", describe_runtime(last)}}, std::move(table)}};
  add_findings(sweep.findings(), document);
  return document;
}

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

Document to_document(const RuntimeList& list) {
  Document document{count_of(list.entries.size(), "ONNX Runtime build"), {}};
  for (const auto& [details, origin, failure] : list.entries) {
    const bool is_default = document.blocks.empty() && origin != "--runtime";
    Facts facts{
        {"Version",
         (failure.empty() ? details.runtime.version : "unknown") + (is_default ? " (the default)" : ""),
         Tone::kStrong},
        {"Library", details.runtime.path},
        {"Found in", origin}};
    std::vector<std::string> providers;
    for (const std::string& provider : details.runtime.providers) {
      if (!details.unloadable.contains(provider)) providers.push_back(short_provider_name(provider));
    }
    facts.push_back(failure.empty() ? Fact{"Providers", list_of(providers, SIZE_MAX)}
                                    : Fact{"Fails", failure, Tone::kBad});
    for (const auto& [provider, reason] : details.unloadable)
      facts.push_back(
          {"", fmt::format("{} does not load. {}", short_provider_name(provider), reason), Tone::kBad});
    std::map<std::string, int> numbers;
    for (const Device& device : details.devices) {
      const char* label = numbers.empty() ? "Devices" : "";
      facts.push_back({label, fmt::format("{} device {}: {} {}", short_provider_name(device.provider),
                                          numbers[device.provider]++, device.vendor, device.kind)});
    }
    document.blocks.emplace_back(std::move(facts));
  }
  return document;
}

Document to_document(const Result& result) {
  return std::visit([](const auto& held) { return to_document(held); }, result);
}

}  // namespace ortprof
