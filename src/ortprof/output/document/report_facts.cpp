#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "ortprof/base/interner.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/base/units.hpp"
#include "ortprof/output/document/documents.hpp"
#include "ortprof/output/wording.hpp"
#include "ortprof/profile/provider.hpp"
#include "ortprof/profile/session_settings.hpp"
#include "ortprof/profile/tensor_shape.hpp"

namespace ortprof {
namespace {

void add_startup(const Startup& startup, bool is_recorded, Facts& facts) {
  std::vector<std::string> parts;
  for (const auto& [name, us] : {std::pair("load", startup.load_us),
                                 {is_recorded ? "create" : "initialise", startup.init_us},
                                 {"first run", startup.first_run_us}}) {
    if (us) parts.push_back(fmt::format("{} {}", name, format_time(*us)));
  }
  if (!parts.empty()) facts.push_back({"Start", list_of(parts)});
}

}  // namespace

Facts describe_latency(const Report& report) {
  const Summary& latency = report.latency_us;
  Facts facts;
  const Fact memory{"Memory", format_bytes(static_cast<double>(report.memory.peak_bytes)) + " at the peak"};
  const bool has_memory = report.memory.peak_bytes > 0 && !report.generation;
  if (latency.count == 0 || !report.parts.empty()) return has_memory ? Facts{memory} : facts;
  const auto time = [unit = time_unit_for(latency.median)](double us) { return format_time(us, unit); };
  std::string tail;
  for (const auto& [name, us] : reliable_percentiles(latency)) tail += fmt::format(", {} {}", name, time(us));
  facts.push_back(
      {"Latency",
       fmt::format("{} median, {} ± {} mean{}", time(latency.median), time(latency.mean),
                   time(latency.stddev),
                   report.profile->latency_instrument() == Instrument::kNone ? "" : ", under ORT's profiler"),
       Tone::kStrong});
  facts.push_back({"", fmt::format("min {}{}, max {}", time(latency.min), tail, time(latency.max))});
  std::string runs = count_of(report.runs.counted, "run");
  if (report.profile->is_recorded()) runs += " in the program";
  if (!report.samples.empty() && !report.profile->is_recorded() && !report.profile->has_steps())
    runs += " on " + count_of(report.samples.size(), "sample");
  if (report.runs.warmup > 0)
    runs += fmt::format(" after {} to warm up", format_count(static_cast<double>(report.runs.warmup)));
  if (report.runs_per_second) runs += fmt::format(", {} runs/s", format_count(*report.runs_per_second));
  if (report.busy_cores) runs += fmt::format(", {:.0f}% CPU", 100 * *report.busy_cores);
  facts.push_back({"", runs, Tone::kQuiet});
  if (has_memory) facts.push_back(memory);
  return facts;
}

Facts describe_method(const Report& report) {
  Facts facts;
  if (report.measured() == nullptr || report.node_instrument == Instrument::kNone) return facts;
  const Session& measurement = *report.measured();
  std::string text = fmt::format("timed by {} in {}",
                                 report.node_instrument == Instrument::kProbe ? "probes" : "ORT's profiler",
                                 count_of(report.grouping.totals.runs, "separate run"));
  if (report.slowdown) text += fmt::format(", at a slowdown of {:.2f}×", *report.slowdown);
  if (report.profile->is_recorded()) {
    const std::optional<double> ratio = report.sessions.front().replay_ratio();
    text = ratio ? fmt::format("{}, on {} whose replay took {:.2f}× the recorded time", text,
                               count_of(report.profile->samples.size(), "sample"), *ratio)
                 : "timed by ORT's profiler in " + count_of(report.grouping.totals.runs, "run") +
                       " of the program";
  }
  facts.push_back({"Nodes", text});
  if (!measurement.peaks) return facts;
  std::vector<std::string> levels;
  for (const auto& level : measurement.peaks->bandwidth)
    levels.push_back(
        fmt::format("{:.0f} GB/s over {}", level.gb_per_s, format_bytes(level.working_set_bytes)));
  facts.push_back({"Peaks", fmt::format("{:.0f} GFLOP/s, {:.0f} int8 GOP/s, {} a node; {}",
                                        measurement.peaks->gflops, measurement.peaks->int8_gops,
                                        format_time(measurement.peaks->dispatch_us), list_of(levels))});
  return facts;
}

Facts describe_inputs(const std::vector<InputSummary>& inputs, const char* label) {
  // A cache has dozens of inputs that differ only in name.
  constexpr size_t kFew = 6;
  const auto text_of = [](const InputSummary& input) {
    return fmt::format("{}[{}], {}", input.type, input.shape.empty() ? "" : describe_shape(input, ","),
                       input.values);
  };
  Facts facts;
  HashMap<std::string, size_t> counts;
  for (const InputSummary& input : inputs) ++counts[text_of(input)];
  HashSet<std::string> shown;
  for (const InputSummary& input : inputs) {
    const std::string text = text_of(input);
    const size_t alike = inputs.size() > kFew ? counts[text] : 1;
    if (!shown.insert(text).second && alike > 2) continue;
    facts.push_back(
        {facts.empty() ? label : "",
         fmt::format("{}{} {}", input.name, alike > 2 ? fmt::format(" and {} more:", alike - 1) : "", text)});
  }
  return facts;
}

Facts describe_setup(const Report& report) {
  Facts facts;
  if (const Session* measurement = report.measured()) {
    facts = {{"Runtime", describe_runtime(report)}, {"", measurement->runtime.path, Tone::kQuiet}};
    if (report.profile->is_recorded()) facts = {{"Model", measurement->model}, facts.front()};
    if (!measurement->created_at.empty()) facts.push_back({"Made at", measurement->created_at});
    if (const auto flags = to_flags(measurement->settings); !flags.empty())
      facts.push_back({"Settings", join_for_shell(flags)});
    std::ranges::move(describe_inputs(measurement->inputs), std::back_inserter(facts));
  } else if (!report.providers.empty()) {
    facts.push_back({"Ran on", describe_providers(report)});
  }
  if (report.sessions.size() == 1) {
    add_startup(report.startup, report.profile->is_recorded(), facts);
  } else if (report.generation) {
    std::vector<std::string> starts;
    for (const RunGroup& session : report.sessions)
      starts.push_back(session.name + " " +
                       format_time(session.start_us / static_cast<double>(session.created)));
    facts.push_back({"Start", list_of(starts)});
  }
  return facts;
}

Facts describe_statistics(const Report& report) {
  const Profile& profile = *report.profile;
  Facts facts;
  if (profile.sessions.size() != 1) return facts;
  const Session& session = profile.sessions.front();
  if (report.pool && !report.grouping.totals.device_us) {
    std::vector<std::string> names;
    for (const uint32_t node : report.pool->idle_nodes) names.push_back(profile.nodes[node].name);
    facts.push_back({"Threads", fmt::format("{} of the time is in nodes that never use the pool of {}{}{}",
                                            format_share(report.pool->idle_share), report.pool->threads,
                                            names.empty() ? "" : ": ", list_of(names, 2))});
  }
  for (const Arena& arena : session.arenas) {
    if (report.live && arena.provider == kCpuProvider) continue;
    const Span* fullest = nullptr;
    for (const Span& span : profile.timelines | std::views::transform(&Timeline::spans) | std::views::join) {
      if (span.kernel == kNone && profile.nodes[span.node].provider == arena.provider &&
          span.bytes_in_use > (fullest != nullptr ? fullest->bytes_in_use : 0))
        fullest = &span;
    }
    facts.push_back(
        {"Arena",
         fmt::format(
             "{} peaks at {}{} and holds {}{}", short_provider_name(arena.provider),
             format_bytes(static_cast<double>(arena.peak_bytes)),
             arena.peak_bytes > arena.held_bytes && arena.raises.empty() ? ", while loading," : "",
             format_bytes(static_cast<double>(arena.held_bytes)),
             fullest != nullptr ? "; the most is in use after " + profile.nodes[fullest->node].name : "")});
  }
  if (report.mapped_share) {
    const std::string folded =
        session.folded_nodes.empty()
            ? ""
            : fmt::format("; ORT folded {} away", count_of(session.folded_nodes.size(), "node"));
    facts.push_back({"Mapping", fmt::format("{} of the nodes' time is placed in the model{}",
                                            format_share(*report.mapped_share), folded)});
  }
  return facts;
}

}  // namespace ortprof
