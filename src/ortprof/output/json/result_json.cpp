#include "ortprof/output/json/result_json.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "ortprof/output/json/json_parts.hpp"
#include "ortprof/output/wording.hpp"

namespace ortprof {
namespace {

Json point_json(const Sweep::Point& point) {
  const Summary& latency = point.report.latency_us;
  if (const std::optional<GenerationFigures>& figures = point.report.generation) {
    return {{"size", point.label},
            {"first_token_us", number(figures->first_token_us.median)},
            {"prompt_tokens_per_second", number(figures->prompt_tokens_per_second)},
            {"token_us", figures->tokens_per_second ? number(figures->token_us.median) : Json()},
            {"tokens_per_second", number(figures->tokens_per_second)},
            {"peak_rss_bytes", point.report.memory.peak_bytes}};
  }
  return {{"size", point.label},
          {"mean_us", number(latency.mean)},
          {"median_us", number(latency.median)},
          {"p90_us", number(latency.p90)},
          {"p99_us", number(latency.p99)},
          {"runs_per_second", number(point.report.runs_per_second)},
          {"items_per_second", number(point.items_per_second())},
          {"peak_rss_bytes", point.report.memory.peak_bytes}};
}

Json trial_json(const Trial& trial) {
  Json json{{"change", trial.change},       {"flags", trial.flags},
            {"status", status_text(trial)}, {"speedup", number(trial.speedup)},
            {"error", number(trial.error)}, {"detail", trial.detail}};
  if (trial.saved_bytes)
    json.update(
        {{"peak_bytes_saved", std::llround(*trial.saved_bytes)}, {"slowdown", number(trial.slowdown)}});
  return json;
}

Json candidate_json(const Candidate& candidate) {
  const std::optional<Ratio>& speedup = candidate.speedup;
  return {{"recipe", candidate.recipe},
          {"status", to_string(candidate.status)},
          {"speedup", speedup ? number(speedup->value) : Json()},
          {"speedup_interval", speedup ? interval_json(speedup->interval) : Json()},
          {"error", candidate.error ? Json(*candidate.error) : Json()},
          {"search_error", candidate.search_error ? Json(*candidate.search_error) : Json()},
          {"bytes", candidate.bytes},
          {"on_frontier", candidate.is_on_frontier},
          {"detail", candidate.detail}};
}

Json entry_json(const RuntimeList::Entry& entry) {
  Json json = runtime_json(entry.details.runtime);
  json["found_in"] = entry.origin;
  json["unloadable_providers"] = entry.details.unloadable;
  json["devices"] = list_json(entry.details.devices, [](const Device& device) {
    return Json{{"provider", device.provider}, {"kind", device.kind}, {"vendor", device.vendor}};
  });
  if (!entry.failure.empty()) json["error"] = entry.failure;
  return json;
}

}  // namespace

Json as_json(const Sweep& sweep) {
  const auto whole_point = [](const Sweep::Point& point) {
    Json json{{"size", point.label}, {"items_per_second", number(point.items_per_second())}};
    json.update(as_json(point.report));
    return json;
  };
  return {{"schema", kSchema},
          {"sweep", list_json(sweep.points, whole_point)},
          {"failures", list_json(sweep.failures,
                                 [](const Sweep::Failure& failure) {
                                   return Json{{"size", failure.label}, {"error", failure.message}};
                                 })},
          {"notes", notes_json(notes_of(sweep))}};
}

Json as_json(const Tuning& tuning) {
  return {{"schema", kSchema},
          {"model", tuning.model},
          {"title", tuning.title},
          {"goal", to_string(tuning.goal)},
          {"unit", tuning.goal == Goal::kMemory ? "bytes" : "us"},
          {"summary", tuning.sentence},
          {"runtime", runtime_json(tuning.runtime)},
          {"inputs", inputs_json(tuning.inputs)},
          {"baseline", {{"flags", tuning.baseline_flags}, {"value", number(tuning.baseline_value)}}},
          {"best",
           {{"flags", tuning.best_flags},
            {"speedup", number(tuning.speedup)},
            {"speedup_interval", interval_json(tuning.speedup_interval)},
            {"value", number(tuning.best_value)},
            {"error", number(tuning.error)},
            {"improved", tuning.improved},
            {"python", fmt::format("{}", fmt::join(tuning.python, "\n"))},
            {"cpp", fmt::format("{}", fmt::join(tuning.cpp, "\n"))}}},
          {"trials", list_json(tuning.trials, trial_json)},
          {"seconds", number(tuning.seconds)},
          {"notes", notes_json(tuning.notes)}};
}

Json as_json(const Optimization& optimization) {
  Json best;
  if (optimization.best) {
    best = candidate_json(*optimization.best);
    best.update({{"latency_us", number(optimization.best->speedup.value().a)},
                 {"original_latency_us", number(optimization.best->speedup.value().b)},
                 {"peak_rss_bytes", optimization.memory[1].peak_bytes},
                 {"original_peak_rss_bytes", optimization.memory[0].peak_bytes},
                 {"script", fmt::format("{}\n", fmt::join(optimization.script, "\n"))}});
  }
  return {{"schema", kSchema},
          {"model", optimization.model},
          {"title", optimization.title},
          {"summary", optimization.sentence},
          {"runtime", runtime_json(optimization.runtime)},
          {"flags", optimization.flags},
          {"inputs", inputs_json(optimization.inputs)},
          {"bytes", optimization.bytes},
          {"max_error", optimization.max_error ? Json(*optimization.max_error) : Json()},
          {"search_samples", optimization.search_samples},
          {"held_out_samples", optimization.held_out_samples},
          {"written", optimization.written.empty() ? Json() : Json(optimization.written.string())},
          {"best", std::move(best)},
          {"candidates", list_json(optimization.candidates, candidate_json)},
          {"seconds", number(optimization.seconds)},
          {"notes", notes_json(optimization.notes)}};
}

Json as_json(const RuntimeList& list) {
  return {{"schema", kSchema}, {"runtimes", list_json(list.entries, entry_json)}};
}

Json as_json(const Result& result) {
  return std::visit([](const auto& held) { return as_json(held); }, result);
}

Json main_table(const Result& result) {
  if (const auto* sweep = std::get_if<Sweep>(&result)) return list_json(sweep->points, point_json);
  Json json = as_json(result);
  return std::move(json[json.contains("accuracy")     ? "accuracy"
                        : json.contains("rows")       ? "rows"
                        : json.contains("trials")     ? "trials"
                        : json.contains("candidates") ? "candidates"
                                                      : "runtimes"]);
}

std::string dump(const Json& value, int indent) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

std::string write_json(const Result& result) { return dump(as_json(result), 2) + "\n"; }

}  // namespace ortprof
