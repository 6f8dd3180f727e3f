#include <ranges>

#include "ortprof/analysis/columns.hpp"
#include "ortprof/analysis/grouping.hpp"
#include "ortprof/base/interner.hpp"
#include "ortprof/base/machine.hpp"
#include "ortprof/output/json/json_parts.hpp"
#include "ortprof/output/wording.hpp"
#include "ortprof/profile/counterparts.hpp"
#include "ortprof/profile/session_settings.hpp"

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

void add_live_memory(const Report& report, Json& json) {
  const Profile& profile = *report.profile;
  const LiveMemory& live = report.live.value();
  const auto whole = [](double bytes) { return std::llround(bytes); };
  const auto tensor_json = [&](const LiveTensor& tensor) {
    const uint32_t reader = last_reader_of(profile, tensor);
    return Json{{"tensor", name_of(profile, tensor)},
                {"node", last_in_model(profile, tensor.node)},
                {"bytes", whole(tensor.bytes)},
                {"kept_for", reader == kNone ? Json() : Json(last_in_model(profile, reader))}};
  };
  json["live_peak_bytes"] = whole(live.peak_bytes());
  json["peak_node"] = last_in_model(profile, live.peak_node());
  if (const uint32_t sample = profile.runs[live.run].sample; profile.samples.size() > 1 && sample != kNone)
    json["peak_sample"] = profile.samples[sample].name;
  if (live.growth) json["bytes_per_input_element"] = number(live.growth->bytes_per_element());
  json["at_peak"] = list_json(live.at_peak, tensor_json);
  if (report.memory.arena_bytes > 0) json["arena_bytes"] = report.memory.arena_bytes;
  if (const std::optional<MemoryAccount> account = account_for_memory(report))
    json["held_by"] = {{"runtime", whole(account->runtime)},     {"weights", whole(account->weights)},
                       {"prepacked", whole(account->prepacked)}, {"live", whole(account->live)},
                       {"spare", whole(account->spare)},         {"remainder", whole(account->remainder)}};
}

void add_measurement(const Report& report, const Session& measurement, Json& json) {
  const Machine& machine = measurement.machine;
  json["model"] = report.profile->generation ? report.profile->generation->model : measurement.model;
  json["runtime"] = runtime_json(measurement.runtime);
  json["threads"] = measurement.threads;
  json["flags"] = to_flags(measurement.settings);
  json["concurrency"] = measurement.traffic.concurrency;
  if (measurement.traffic.rate > 0) json["rate"] = measurement.traffic.rate;
  json["inputs"] = inputs_json(measurement.inputs);
  json["dims"] = measurement.dims;
  json["runs_per_second"] = number(report.runs_per_second);
  json["busy_cores"] = number(report.busy_cores);
  json["profile"] = {{"method", to_string(report.node_instrument)},
                     {"slowdown", number(report.slowdown)},
                     {"runs", report.grouping.totals.runs}};
  if (report.probe_cost_us) json["profile"]["probe_cost_us"] = number(report.probe_cost_us);
  json["memory"] = {{"peak_rss_bytes", report.memory.peak_bytes},
                    {"loaded_rss_bytes", report.memory.loaded_bytes},
                    {"held_rss_bytes", report.memory.held_bytes}};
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
  if (profile.sessions.size() != 1) return;
  for (const Arena& arena : profile.sessions.front().arenas) {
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
  json["folded_nodes"] = profile.sessions.front().folded_nodes;
}

void add_node_fields(const Profile& profile, const Row& row, Json& json) {
  const Node& node = profile.nodes[row.node];
  for (const auto& [name, key] : {std::pair("op", Key::kOp), {"provider", Key::kProvider}})
    json[name] = key_of(profile, key, 0, row.node, row.shapes, kNone);
  if (node.parent != kNone) json["parent"] = parent_path(profile, row.node);
  if (node.uses_pool) json["uses_pool"] = *node.uses_pool;
  if (node.origin.mapping == Mapping::kUnknown && profile.latency_instrument() != Instrument::kNone &&
      profile.work.empty())
    return;
  json["source_nodes"] = node.origin.source_nodes;
  json["mapping"] = to_string(node.origin.mapping);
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
  const TableKind kind{.view = view,
                       .has_work = !profile.work.empty() || profile.latency_instrument() == Instrument::kNone,
                       .is_complete = has_median,
                       .is_recorded = profile.is_recorded()};
  for (const Column& column : columns()) {
    const std::optional<double> value = column.value(row);
    if (!column.is_in_data(kind) || (!value && column.absence == Column::kLeftOut)) continue;
    json[column.name] = column.unit == Column::kWhole || column.unit == Column::kBytes
                            ? Json(std::llround(value.value_or(0)))
                        : column.unit == Column::kShare ? Json(value.value_or(0))
                                                        : number(value);
  }
  if (row.bound) {
    json["bound"] = to_string(row.bound->kind);
    json["efficiency"] = number(row.bound->efficiency);
  }
  return json;
}

Json group_json(const RunGroup& group) {
  return {{"name", group.name},
          {"runs", group.runs},
          {"total_us", number(group.total_us)},
          {"share", number(group.share)},
          {"latency_us", latency_json(group.latency_us)}};
}

Json session_json(const Profile& profile, const RunGroup& group) {
  const Session& session = profile.sessions[group.index];
  std::vector<std::string> providers;
  for (const Node& node : profile.nodes) {
    if (node.session == group.index && !node.provider.empty() &&
        std::ranges::count(providers, node.provider) == 0)
      providers.push_back(node.provider);
  }
  if (providers.empty()) providers = session.runtime.providers;
  Json json = group_json(group);
  for (const Source& source : profile.sources) {
    if (source.session != group.index || !source.tally) continue;
    json.update({{"runtime", runtime_json(session.runtime)},
                 {"unavailable_providers", session.unavailable_providers},
                 {"replay_ratio", number(group.replay_ratio())}});
    if (!session.created_at.empty()) json["created_at"] = session.created_at;
  }
  if (!session.model.empty())
    json.update({{"model", session.model},
                 {"model_hash", session.model_hash},
                 {"flags", to_flags(session.settings)}});
  json.update({{"providers", providers},
               {"created", group.created},
               {"start_us", number(group.start_us)},
               {"distinct_shapes", group.distinct_shapes}});
  return json;
}

Json program_json(const Report& report) {
  const Program& program = report.profile->program.value();
  const ProgramRun& run = program.typical_run();
  return {{"command", program.command},       {"exit_status", run.exit_status},
          {"wall_us", number(run.wall_us)},   {"runs_us", number(run.runs_us)},
          {"start_us", number(run.start_us)}, {"outside_us", number(run.outside_us())},
          {"cpu_us", number(run.cpu_us)},     {"peak_rss_bytes", peak_bytes(report)},
          {"repeats", program.runs.size()}};
}

Json generation_json(const Generation& generation, const GenerationFigures& figures) {
  Json json{{"prompt_tokens", generation.prompt_tokens},
            {"new_tokens", generation.token_ids.size()},
            {"repeats", figures.first_token_us.count},
            {"first_token_us", number(figures.first_token_us.median)},
            {"token_us", figures.tokens_per_second ? number(figures.token_us.median) : Json()},
            {"tokens_per_second", number(figures.tokens_per_second)},
            {"prompt_tokens_per_second", number(figures.prompt_tokens_per_second)},
            {"first_token_latency_us", latency_json(figures.first_token_us)},
            {"token_latency_us", latency_json(figures.token_us)},
            {"weight_bytes", generation.weight_bytes},
            {"cache_bytes", generation.cache_bytes},
            {"cache_bytes_per_token", generation.cache_bytes_per_token},
            {"shares_cache", generation.shares_cache}};
  if (const auto& cost = figures.cache_cost)
    json.update({{"fixed_token_us", number(cost->fixed_us)},
                 {"us_per_cached_token", number(cost->us_per_cached_token)}});
  if (const auto& bandwidth = figures.bandwidth)
    json.update({{"bytes_per_token", number(bandwidth->bytes_per_token)},
                 {"gb_per_s", number(bandwidth->gb_per_s)},
                 {"efficiency", number(bandwidth->efficiency)}});
  json["token_ids"] = generation.token_ids;
  return json;
}

/// Flat, as a row of a table.
Json sample_json(const Profile& profile, const RunGroup& group) {
  return {{"sample", group.name},
          {"shapes",
           list_json(profile.samples[group.index].shapes, [](const Dims& dims) { return to_string(dims); })},
          {"elements", group.elements},
          {"runs", group.runs},
          {"latency_us", number(group.latency_us.median)},
          {"share", number(group.share)}};
}

/// By sample alone, each sample that ran has a row, though the nodes may have been timed on fewer.
Json rows_json(const Report& report) {
  const Profile& profile = *report.profile;
  if (report.view.by != std::vector{Key::kSample} || report.samples.empty())
    return list_json(report.grouping.rows,
                     [&](const Row& row) { return row_json(profile, report.view, row); });
  HashMap<uint32_t, const Row*> rows;
  for (const Row& row : report.grouping.rows) rows[profile.runs[row.run].sample] = &row;
  return list_json(report.samples, [&](const RunGroup& sample) {
    Json json = sample_json(profile, sample);
    if (const auto row = rows.find(sample.index); row != rows.end()) {
      const Json of_nodes = row_json(profile, report.view, *row->second);
      json.insert(of_nodes.begin(), of_nodes.end());
    }
    return json;
  });
}

}  // namespace

Json finding_json(const Finding& finding) {
  Json json{{"code", to_string(finding.code)},
            {"message", finding.message},
            {"nodes", finding.nodes},
            {"remedy", remedy_text(finding)},
            {"flags", finding.flags},
            {"python", finding.python},
            {"stake_us", number(finding.time_at_stake_us)}};
  if (!finding.cpp.empty()) json["cpp"] = finding.cpp;
  const auto trial_json = [](const RemedyTrial& trial) {
    Json own{{"helped", trial.helped()}, {"verification", trial_text(trial)}};
    if (!trial.failure.empty()) return own;
    own.update({{"speedup", number(trial.speedup)},
                {"speedup_interval", interval_json(Interval{trial.low, trial.high})}});
    if (trial.error) own["error"] = *trial.error;
    const auto saved = [](uint64_t before, uint64_t after) {
      return static_cast<int64_t>(before) - static_cast<int64_t>(after);
    };
    if (trial.peak_before > 0)
      own.update({{"peak_bytes_saved", saved(trial.peak_before, trial.peak_bytes)},
                  {"held_bytes_saved", saved(trial.held_before, trial.held_bytes)}});
    return own;
  };
  if (finding.trial) json.update(trial_json(*finding.trial));
  for (const RemedyTrial& other : finding.other_trials)
    json["alternatives"].emplace_back(Json{{"flags", other.flags}}).update(trial_json(other));
  return json;
}

Json sessions_json(const Report& report) {
  return list_json(report.sessions,
                   [&](const RunGroup& session) { return session_json(*report.profile, session); });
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
  if (!report.view.title.empty()) json["title"] = report.view.title;
  if (const Session* session = report.measured()) {
    add_measurement(report, *session, json);
  } else if (!report.profile->is_recorded()) {
    json["traces"] = list_json(report.profile->sources, [](const Source& source) { return source.name; });
  }
  if (report.generation)
    json["generation"] = generation_json(report.profile->generation.value(), *report.generation);
  if (!report.profile->overrides.empty()) json["overrides"] = report.profile->overrides;
  if (report.profile->is_recorded()) json.erase("memory");
  if (report.profile->program)
    json.update({{"program", program_json(report)}, {"memory", {{"peak_rss_bytes", peak_bytes(report)}}}});
  if (report.live) add_live_memory(report, json["memory"]);
  return json;
}

Json as_json(const Report& report) {
  const Profile& profile = *report.profile;
  const Totals& totals = report.grouping.totals;
  Json json = summary_json(report);
  json["by"] = keys_json(report.view);
  json["rows"] = rows_json(report);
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
    return row_json(profile, report.node_view(), row, false);
  });
  add_statistics(report, json);
  json["sessions"] = sessions_json(report);
  if (!report.phases.empty()) json["phases"] = list_json(report.phases, group_json);
  if (!report.samples.empty())
    json["samples"] =
        list_json(report.samples, [&](const RunGroup& sample) { return sample_json(profile, sample); });
  for (const Report& part : report.parts) {
    Json own{{"name", part.part_name}};
    own.update(as_json(part));
    for (const char* repeated : {"schema", "sessions", "phases", "notes", "findings", "ruled_out"})
      own.erase(repeated);
    json["parts"].push_back(std::move(own));
  }
  json["notes"] = notes_json(report.notes);
  json["findings"] = list_json(report.findings, finding_json);
  json["ruled_out"] = list_json(report.ruled_out, finding_json);
  return json;
}

}  // namespace ortprof
