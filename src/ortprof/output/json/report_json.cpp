#include <ranges>

#include "ortprof/base/machine.hpp"
#include "ortprof/output/json/json_parts.hpp"
#include "ortprof/output/wording.hpp"

namespace ortprof {
namespace {

constexpr size_t kCostliest = 10;

Json latency_json(const Summary& latency) {
  Json json;
  for (const auto& [name, value] : {std::pair("mean", latency.mean),
                                    {"median", latency.median},
                                    {"p90", latency.p90},
                                    {"p95", latency.p95},
                                    {"p99", latency.p99},
                                    {"p999", latency.p999},
                                    {"min", latency.min},
                                    {"max", latency.max},
                                    {"stddev", latency.stddev}}) {
    json[name] = latency.count > 0 ? number(value) : Json();
  }
  return json;
}

Json startup_json(const Startup& startup) {
  Json json = Json::object();
  for (const auto& [name, value] :
       {std::pair("load", startup.load_us), {"init", startup.init_us}, {"first_run", startup.first_run_us}}) {
    if (value) json[name] = number(value);
  }
  return json;
}

void add_measurement(const Report& report, const Measurement& measurement, Json& json) {
  const Machine& machine = measurement.machine;
  json["model"] = measurement.model;
  json["runtime"] = runtime_json(measurement.runtime);
  json["threads"] = measurement.threads;
  json["flags"] = to_flags(measurement.settings);
  json["concurrency"] = measurement.traffic.concurrency;
  if (measurement.traffic.rate > 0) json["rate"] = measurement.traffic.rate;
  json["inputs"] = inputs_json(measurement.inputs);
  json["dims"] = measurement.dims;
  json["runs_per_second"] = number(report.runs_per_second);
  json["busy_cores"] = number(report.busy_cores);
  json["profile"] = {{"method", measurement.method},
                     {"slowdown", number(measurement.slowdown)},
                     {"runs", report.grouping.totals.runs}};
  if (measurement.probe_cost_us) json["profile"]["probe_cost_us"] = number(measurement.probe_cost_us);
  json["memory"] = {{"peak_rss_bytes", measurement.memory.peak_bytes},
                    {"loaded_rss_bytes", measurement.memory.loaded_bytes},
                    {"held_rss_bytes", measurement.memory.held_bytes}};
  json["machine"] = {{"cpu", machine.cpu},
                     {"system", machine.system},
                     {"logical_cores", machine.logical_cores},
                     {"physical_cores", machine.physical_cores},
                     {"allowed_cores", machine.allowed_cores},
                     {"cpu_quota", number(machine.cpu_quota)},
                     {"memory_bytes", machine.memory_bytes}};
  if (!measurement.peaks) return;
  json["roofline"] = {
      {"peak_gflops", number(measurement.peaks->gflops)},
      {"peak_int8_gops", number(measurement.peaks->int8_gops)},
      {"dispatch_us", number(measurement.peaks->dispatch_us)},
      {"bandwidth", list_json(measurement.peaks->bandwidth, [](const MachinePeaks::Bandwidth& level) {
         return Json{{"working_set_bytes", level.working_set_bytes}, {"gb_per_s", number(level.gb_per_s)}};
       })}};
}

void add_statistics(const Report& report, Json& json) {
  const Profile& profile = *report.profile;
  json["providers"] = list_json(report.providers, [](const ProviderUse& use) {
    return Json{{"provider", use.provider}, {"nodes", use.nodes}, {"share", number(use.share)}};
  });
  if (report.pool) {
    json["thread_pool"] = {{"threads", report.pool->threads},
                           {"idle_share", number(report.pool->idle_share)},
                           {"idle_nodes", list_json(report.pool->idle_nodes, [&](uint32_t node) {
                              return profile.nodes[node].name;
                            })}};
  }
  for (const Arena& arena : profile.arenas) {
    const auto raise_json = [&](const Arena::Raise& raise) {
      return Json{{"node", profile.nodes[raise.node].name}, {"bytes", raise.bytes}};
    };
    json["arenas"].push_back(
        {{"provider", arena.provider},
         {"peak_bytes", arena.peak_bytes},
         {"held_bytes", arena.held_bytes},
         {"raised_by", list_json(arena.raises | std::views::take(kCostliest), raise_json)}});
  }
  if (!report.mapped_share) return;
  json["mapped_share"] = number(report.mapped_share);
  json["folded_nodes"] = profile.folded_nodes;
}

void add_node_fields(const Profile& profile, const Row& row, Json& json) {
  const Node& node = profile.nodes[row.node];
  for (const auto& [name, key] : {std::pair("op", Key::kOp), {"provider", Key::kProvider}})
    json[name] = key_of(profile, key, 0, row.node, row.shapes, kNone);
  if (node.parent != kNone) json["parent"] = parent_path(profile, row.node);
  if (node.uses_pool) json["uses_pool"] = *node.uses_pool;
  if (node.origin.mapping == Mapping::kUnknown && !profile.measurement && profile.work.empty()) return;
  json["source_nodes"] = node.origin.source_nodes;
  json["mapping"] =
      std::array{"unknown", "exact", "group", "inserted"}[static_cast<size_t>(node.origin.mapping)];
}

Json slow_node_json(const Report& report, const SlowNode& slow) {
  constexpr size_t kMostRuns = 100;
  const Node& node = report.profile->nodes[slow.node];
  Json json{{"node", node.name}, {"op", node.op}};
  if (node.parent != kNone) json["parent"] = parent_path(*report.profile, slow.node);
  json["calls"] = slow.calls;
  json["excess_us"] = number(slow.excess_us);
  json["longest_us"] = number(slow.longest_us);
  json["run"] = slow.runs.front();
  json["runs"] = list_json(slow.runs | std::views::take(kMostRuns), std::identity());
  return json;
}

Json row_json(const Profile& profile, const View& view, const Row& row, bool has_median = true) {
  Json json;
  for (size_t at = 0; const Key key : view.by) {
    json[std::string(to_string(key))] = key == Key::kRun ? Json(row.run) : Json(row.keys[at]);
    ++at;
  }
  if (view.has(Key::kNode) && row.node != kNone) add_node_fields(profile, row, json);
  if (view.has(Key::kKernel)) json["is_copy"] = profile.kernels[row.kernel].is_copy;
  json["nodes"] = row.nodes;
  json["calls_per_run"] = number(row.calls_per_run);
  json["self_us"] = number(row.self_us);
  json["typical_us"] = number(row.typical_us);
  json["share"] = row.share;
  if (view.has(Key::kRun)) {
    json["run_us"] = number(profile.runs[row.run].duration_us);
  } else if (has_median && !view.has(Key::kKernel)) {
    json["median_us"] = number(row.median_us);
    json["stddev_us"] = number(row.stddev_us);
  }
  if (row.device_us) {
    json["device_us"] = number(row.device_us);
    json["device_share"] = row.device_share;
  }
  if (profile.work.empty() && !profile.measurement) return json;
  json["flops"] = number(row.flops);
  json["bytes"] = number(row.bytes);
  json["gflops_per_s"] = number(row.gflops_per_s());
  json["gb_per_s"] = number(row.gb_per_s());
  if (row.bound) {
    json["bound"] = row.bound->kind;
    json["efficiency"] = number(row.bound->efficiency);
  }
  return json;
}

}  // namespace

Json finding_json(const Finding& finding) {
  Json json{{"code", finding.code},
            {"message", finding.message},
            {"nodes", finding.nodes},
            {"remedy", remedy_text(finding)},
            {"flags", finding.flags},
            {"python", finding.python},
            {"stake_us", number(finding.time_at_stake_us)}};
  if (!finding.cpp.empty()) json["cpp"] = finding.cpp;
  if (!finding.trial) return json;
  json["helped"] = finding.trial->helped();
  json["verification"] = trial_text(finding);
  if (!finding.trial->failure.empty()) return json;
  json["speedup"] = number(finding.trial->speedup);
  json["speedup_interval"] = interval_json(Interval{finding.trial->low, finding.trial->high});
  return json;
}

Json summary_json(const Report& report) {
  const RunCounts& runs = report.runs;
  Json json{{"schema", kSchema},
            {"runs",
             {{"complete", runs.complete},
              {"warmup", runs.warmup},
              {"counted", runs.counted},
              {"incomplete", runs.incomplete}}},
            {"latency_us", latency_json(report.latency_us)},
            {"startup_us", startup_json(report.startup)}};
  if (report.profile->measurement) {
    add_measurement(report, *report.profile->measurement, json);
  } else {
    json["traces"] = list_json(report.profile->sources, [](const Source& source) { return source.name; });
  }
  return json;
}

Json as_json(const Report& report) {
  const Profile& profile = *report.profile;
  const Totals& totals = report.grouping.totals;
  Json json = summary_json(report);
  json["by"] = keys_json(report.view);
  json["rows"] =
      list_json(report.grouping.rows, [&](const Row& row) { return row_json(profile, report.view, row); });
  json["outside_nodes_us"] = number(totals.outside_us);
  json["typical_outside_nodes_us"] = number(totals.typical_outside_us());
  json["slow_calls_us"] = number(totals.slow_calls_us);
  json["slow_calls"] =
      list_json(report.slow_nodes, [&](const SlowNode& slow) { return slow_node_json(report, slow); });
  if (totals.device_us) {
    json["device_us"] = number(totals.device_us);
    json["device_outside_nodes_us"] = number(totals.device_outside_us);
  }
  json["costliest_nodes"] = list_json(report.node_rows | std::views::take(kCostliest), [&](const Row& row) {
    return row_json(profile, {.by = {Key::kNode}}, row, false);
  });
  add_statistics(report, json);
  json["notes"] = notes_json(report.notes);
  json["findings"] = list_json(report.findings, finding_json);
  return json;
}

}  // namespace ortprof
