#include "ortprof/profile/migration.hpp"

#include "ortprof/profile/json_fields.hpp"
#include "ortprof/profile/ort_names.hpp"
#include "ortprof/profile/packed_columns.hpp"
#include "ortprof/profile/provider.hpp"
#include "ortprof/profile/serial.hpp"

namespace ortprof {
using nlohmann::json;
namespace {

Session read_session(const json& saved) {
  json fields = saved.at("measurement").is_null() ? json::object() : saved.at("measurement");
  for (const char* name : {"pool_threads", "arenas", "folded_nodes"}) fields[name] = saved.at(name);
  if (fields.contains("settings")) {
    for (json& provider : fields["settings"].at("providers")) {
      const auto [name, options] = parse_provider(provider.get<std::string>());
      provider = {{"name", name}, {"options", options}};
    }
  }
  return fields;
}

/// The file does not say which process a latency came from, so all go to the first.
void add_measurement(const json& measurement, Profile& profile) {
  const Source totals = measurement;
  Source& first = profile.sources.front();
  std::tie(first.usage, first.memory, first.slowdown, first.probe_cost_us) =
      std::tie(totals.usage, totals.memory, totals.slowdown, totals.probe_cost_us);
  Sample& sample = profile.samples.emplace_back();
  for (const InputSummary& input : profile.sessions.front().inputs) sample.shapes.push_back(input.shape);
  for (Run& run : profile.runs) {
    run.instrument = measurement.at("method");
    run.sample = 0;
  }
  std::vector<float> latencies;
  ColumnReader{measurement}("/latency_us", latencies, std::identity());
  const size_t warmup = measurement.at("warmup");
  for (size_t at = 0; at < latencies.size(); ++at) {
    profile.runs.push_back({.duration_us = latencies[at],
                            .role = at < warmup ? RunRole::kWarmup : RunRole::kCounted,
                            .instrument = Instrument::kNone,
                            .sample = 0});
  }
}

Profile read_profile(const json& saved) {
  Profile profile = saved;
  size_t next = 0;
  for (uint32_t source = 0; source < profile.sources.size(); ++source) {
    const size_t runs = saved.at("sources").at(source).at("runs");
    if (runs > profile.runs.size() - next) fail("its sources do not fit the rest");
    for (const size_t end = next + runs; next < end; ++next) profile.runs[next].source = source;
  }
  if (profile.sources.empty() || next != profile.runs.size()) fail("its sources do not fit the rest");
  profile.sessions = {read_session(saved)};
  profile.sessions.front().name = session_name_of(profile.sources.front().name);
  if (!saved.at("measurement").is_null()) add_measurement(saved.at("measurement"), profile);
  return profile;
}

}  // namespace

Recording read_version_1(const json& saved) {
  Recording recording{read_profile(saved)};
  const json& a = saved.at("measurement");
  if (!a.is_null()) a.at("remedy_trials").get_to(recording.trials);
  if (saved.at("side_b").empty()) return recording;
  Profile& side_b = recording.side_b.emplace(read_profile(saved.at("side_b").at(0)));
  const json& b = saved.at("side_b").at(0).at("measurement");
  if (a.is_null() || b.is_null() || a.at("pairing") == 0 || a.at("pairing") != b.at("pairing"))
    return recording;
  recording.pairing = {true, (b.at("output_differences").empty() ? a : b).at("output_differences")};
  // Sides that took turns read one path at one time, so that was one model.
  if (a.at("model") == b.at("model"))
    recording.profile.sessions.front().model_hash = side_b.sessions.front().model_hash =
        "pair " + a.at("pairing").dump();
  return recording;
}

}  // namespace ortprof
