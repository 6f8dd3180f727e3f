#include "ortprof/analysis/run_groups.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "ortprof/base/interner.hpp"
#include "ortprof/profile/run_shapes.hpp"
#include "ortprof/profile/tensor_shape.hpp"
#include "ortprof/stats/summary.hpp"

namespace ortprof {
namespace {

struct Latencies {
  std::vector<double> us, weights;

  void add(const Run& run) {
    us.push_back(run.duration_us);
    weights.push_back(run.weight);
  }
};

/// One group for each index below `count`, whether it has runs or not.
std::vector<RunGroup> group_runs(const Report& report, size_t count, const auto& index_of) {
  const Profile& profile = *report.profile;
  const double all_us = report.latency_us.mean * static_cast<double>(report.runs.counted);
  if (count == 1)
    return {{.latency_us = report.latency_us, .total_us = all_us, .share = 1, .runs = report.runs.counted}};
  std::vector<Latencies> latencies(count);
  for (const Run* run : timed_runs(profile)) {
    if (const size_t index = index_of(*run); run->role == RunRole::kCounted && index < count)
      latencies[index].add(*run);
  }
  std::vector<RunGroup> groups;
  for (uint32_t index = 0; auto& [us, weights] : latencies) {
    const double total_us = std::transform_reduce(us.begin(), us.end(), weights.begin(), 0.0);
    const size_t runs = profile.is_recorded()
                            ? static_cast<size_t>(std::llround(std::reduce(weights.begin(), weights.end())))
                            : us.size();
    groups.push_back({.index = index++,
                      .latency_us = summarize(std::move(us), weights),
                      .total_us = total_us,
                      .share = all_us > 0 ? total_us / all_us : 0,
                      .runs = runs});
  }
  return groups;
}

/// The hook's counts are exact, where the profile may hold only a sample. They serve if all of a session's
/// runs count.
void take_tallies(const Profile& profile, std::vector<RunGroup>& sessions) {
  std::vector<Tally> sums(sessions.size());
  for (const Source& source : profile.sources) {
    if (!source.tally) continue;
    Tally& sum = sums[source.session];
    sum = {sum.runs + source.tally->runs,
           sum.run_us + source.tally->run_us,
           sum.creations + source.tally->creations,
           sum.start_us + source.tally->start_us,
           0,
           std::max(sum.distinct_shapes, source.tally->distinct_shapes)};
  }
  double all_us = 0;
  for (RunGroup& session : sessions) {
    const Tally& sum = sums[session.index];
    std::tie(session.created, session.start_us) = std::tie(sum.creations, sum.start_us);
    if (std::abs(static_cast<double>(session.runs) - static_cast<double>(sum.runs)) <=
        1e-6 * static_cast<double>(sum.runs))
      std::tie(session.runs, session.total_us, session.distinct_shapes) =
          std::tie(sum.runs, sum.run_us, sum.distinct_shapes);
    all_us += session.total_us;
  }
  for (RunGroup& session : sessions) session.share = all_us > 0 ? session.total_us / all_us : 0;
}

void add_replays(const Profile& profile, std::vector<RunGroup>& sessions) {
  for (const Run& run : profile.runs) {
    if (!run.counts_nodes() || run.sample == kNone) continue;
    RunGroup& session = sessions[profile.session_of(run)];
    const double share = run.time_weight() / static_cast<double>(std::max<size_t>(session.runs, 1));
    session.recorded_us += share * profile.samples[run.sample].recorded_us;
    session.replayed_us += share * profile.samples[run.sample].replayed_us;
  }
}

void count_shapes(const Profile& profile, std::vector<RunGroup>& sessions) {
  const bool knows_samples = !profile.samples.empty();
  const std::vector<uint64_t> signatures =
      knows_samples ? std::vector<uint64_t>() : shape_signatures(profile);
  Interner<std::string> shapes;
  std::vector<uint32_t> of_sample;
  for (const Sample& sample : profile.samples) {
    std::string text;
    for (const Dims& dims : sample.shapes) text += to_string(dims) + ' ';
    of_sample.push_back(shapes(text));
  }
  HashSet<std::pair<uint32_t, uint64_t>> seen;
  for (size_t at = 0; at < profile.runs.size(); ++at) {
    const Run& run = profile.runs[at];
    if (run.role != RunRole::kCounted || (knows_samples ? run.sample == kNone : signatures[at] == 0))
      continue;
    if (seen.emplace(profile.session_of(run), knows_samples ? of_sample[run.sample] : signatures[at]).second)
      ++sessions[profile.session_of(run)].distinct_shapes;
  }
}

bool has_no_runs(const RunGroup& group) { return group.latency_us.count == 0; }

}  // namespace

Summary summarize_latency(const Profile& profile) {
  Latencies latencies;
  for (const Run* run : timed_runs(profile)) {
    if (run->role == RunRole::kCounted) latencies.add(*run);
  }
  return summarize(std::move(latencies.us), latencies.weights);
}

void add_run_groups(Report& report) {
  const Profile& profile = *report.profile;
  report.sessions =
      group_runs(report, profile.sessions.size(), [&](const Run& run) { return profile.session_of(run); });
  for (RunGroup& session : report.sessions) session.name = profile.sessions[session.index].name;
  for (const Source& source : profile.sources) {
    ++report.sessions[source.session].created;
    report.sessions[source.session].start_us +=
        source.startup.load_us.value_or(0) + source.startup.init_us.value_or(0);
  }
  profile.is_recorded() ? take_tallies(profile, report.sessions) : count_shapes(profile, report.sessions);
  if (profile.is_recorded()) add_replays(profile, report.sessions);

  if (std::ranges::any_of(profile.runs, [](const Run& run) { return run.phase != Phase::kNone; })) {
    report.phases = group_runs(report, names_of<Phase>().size(),
                               [](const Run& run) { return static_cast<size_t>(run.phase); });
    for (RunGroup& phase : report.phases) phase.name = names_of<Phase>()[phase.index];
    std::erase_if(report.phases, has_no_runs);
  }

  if (profile.samples.size() < 2) return;
  report.samples = group_runs(report, profile.samples.size(), [](const Run& run) { return run.sample; });
  std::erase_if(report.samples, has_no_runs);
  for (RunGroup& sample : report.samples) {
    sample.name = profile.samples[sample.index].name;
    sample.elements = element_count(profile.samples[sample.index]);
  }
  std::ranges::stable_sort(report.samples, std::greater(),
                           [](const RunGroup& sample) { return sample.latency_us.median; });
  if (report.view.sort == SortOrder::kName && report.view.by == std::vector{Key::kSample})
    std::ranges::sort(report.samples, {}, &RunGroup::index);
}

std::vector<Part> parts_of(const Profile& profile) {
  const auto key_of = [&](const Run& run) { return std::pair(profile.session_of(run), run.phase); };
  const auto differ = [&](const Run& a, const Run& b) { return key_of(a) != key_of(b); };
  if (!profile.program && std::ranges::adjacent_find(profile.runs, differ) == profile.runs.end()) return {};
  std::map<std::pair<uint32_t, Phase>, std::vector<uint32_t>> runs;
  for (uint32_t run = 0; run < profile.runs.size(); ++run) runs[key_of(profile.runs[run])].push_back(run);
  std::erase_if(runs, [&](const auto& entry) {
    return std::ranges::none_of(entry.second, [&](uint32_t run) {
      return profile.runs[run].role == RunRole::kCounted &&
             profile.runs[run].instrument == profile.latency_instrument();
    });
  });
  std::vector<Part> parts;
  for (auto& [key, own] : runs) {
    const auto [session, phase] = key;
    std::string name = profile.sessions.size() > 1 || profile.program || phase == Phase::kNone
                           ? profile.sessions[session].name
                           : "";
    if (phase != Phase::kNone) name += (name.empty() ? "" : ", ") + to_string(phase);
    parts.push_back({std::move(name), std::move(own)});
  }
  return parts;
}

}  // namespace ortprof
