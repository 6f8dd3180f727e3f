#include "ortprof/output/json/json_parts.hpp"

namespace ortprof {
namespace {

Json changed_row_json(const Comparison& comparison, const ChangedRow& row) {
  Json json;
  for (size_t at = 0; const Key key : comparison.view.by) json[std::string(to_string(key))] = row.keys[at++];
  const bool by_node = comparison.view.has(Key::kNode);
  if (const size_t side = row.nodes[1].empty() ? 0 : 1;
      by_node && !row.nodes[side].empty() && !json.contains("op")) {
    json["op"] = comparison.sides[side].profile->nodes[row.nodes[side].front()].op;
  }
  json["a_us"] = number(row.a_us);
  json["b_us"] = number(row.b_us);
  json["change_us"] = number(row.b_us - row.a_us);
  json["status"] = to_string(row.status.value_or(ChangeStatus::kSame));
  json["a_interval"] = interval_json(row.a_interval);
  json["b_interval"] = interval_json(row.b_interval);
  json["change_interval"] = interval_json(row.change_interval);
  json["p_value"] = number(row.p_value);
  for (const auto& [side, prefix] : {std::pair<size_t, std::string>(0, "a_"), {1, "b_"}}) {
    json[prefix + "count"] = row.nodes[side].size();
    if (by_node || comparison.view.has(Key::kOp)) json[prefix + "ops"] = ops_of(comparison, row, side);
    if (by_node)
      json[prefix + "nodes"] = list_json(
          row.nodes[side], [&](uint32_t node) { return comparison.sides[side].profile->nodes[node].name; });
  }
  return json;
}

Json output_json(const OutputDifference& output) {
  if (!output.mismatch.empty()) return {{"name", output.name}, {"mismatch", output.mismatch}};
  return {{"name", output.name},
          {"error", output.error ? Json(*output.error) : Json()},
          {"masked", output.masked},
          {"max_abs_error", output.max_absolute},
          {"max_rel_error", output.max_relative},
          {"cosine", output.cosine}};
}

Json node_error_json(const NodeError& node) {
  Json json{{"node", node.node},
            {"op", node.ops[0]},
            {"b_op", node.ops[1]},
            {"source_nodes", node.source_nodes[0]},
            {"b_source_nodes", node.source_nodes[1]},
            {"tensor", node.tensor},
            {"error", node.error ? Json(*node.error) : Json()},
            {"own_error", node.own_error ? Json(*node.own_error) : Json()},
            {"a_us", number(node.time_us[0])},
            {"b_us", number(node.time_us[1])}};
  if (!node.mismatch.empty()) json["mismatch"] = node.mismatch;
  return json;
}

Json non_finite_json(const NonFiniteNode& first) {
  return {{"side", first.side == 0 ? "a" : "b"},
          {"node", first.node},
          {"op", first.op},
          {"kind", first.is_nan ? "nan" : "infinity"},
          {"sample", first.sample}};
}

}  // namespace

Json as_json(const Comparison& comparison) {
  const std::optional<Ratio>& ratio = comparison.ratio;
  Json json{{"schema", kSchema},
            {"verdict", to_string(comparison.verdict)},
            {"summary", comparison.sentence},
            {"ratio", ratio ? number(ratio->value) : Json()},
            {"ratio_interval", ratio ? interval_json(ratio->interval) : Json()},
            {"threshold", comparison.threshold},
            {"sample_kind", to_string(comparison.sample_kind)}};
  if (!comparison.view.title.empty()) json["title"] = comparison.view.title;
  if (comparison.more_sampling) json["more_sampling"] = *comparison.more_sampling;
  for (const auto& [side, name] : {std::pair<size_t, const char*>(0, "a"), {1, "b"}}) {
    json[name] = {{"label", comparison.labels[side]},
                  {"typical_us", ratio ? number(side == 0 ? ratio->a : ratio->b) : Json()},
                  {"samples", comparison.samples[side]}};
    json[name].update(summary_json(comparison.sides[side]));
    if (comparison.is_of_workloads()) json[name]["sessions"] = sessions_json(comparison.sides[side]);
    if (const ProcessMemory& memory = comparison.memory[side]; memory.peak_bytes > 0) {
      json[name]["memory"]["peak_rss_bytes"] = memory.peak_bytes;
      if (memory.held_bytes > 0) json[name]["memory"]["held_rss_bytes"] = memory.held_bytes;
    }
    json[name].erase("schema");
    json[name].erase("title");
  }
  for (const auto& [phase, own, verdict] : comparison.phases)
    json["phases"].push_back({{"name", to_string(phase)},
                              {"verdict", to_string(verdict)},
                              {"ratio", number(own.value)},
                              {"ratio_interval", interval_json(own.interval)},
                              {"a_us", number(own.a)},
                              {"b_us", number(own.b)}});
  json["by"] = keys_json(comparison.view);
  json["on_device"] = comparison.on_device;
  json["rows"] =
      list_json(comparison.rows, [&](const ChangedRow& row) { return changed_row_json(comparison, row); });
  json["outputs"] = list_json(comparison.pairing.outputs, output_json);
  if (const std::optional<Accuracy>& accuracy = comparison.pairing.accuracy) {
    json["accuracy"] = list_json(accuracy->nodes, node_error_json);
    json["non_finite"] = list_json(accuracy->non_finite, non_finite_json);
  }
  json["notes"] = notes_json(comparison.notes);
  json["findings"] = list_json(comparison.findings, finding_json);
  return json;
}

}  // namespace ortprof
