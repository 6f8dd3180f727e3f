#include "ortprof/analysis/report.hpp"

#include <algorithm>
#include <cmath>
#include <future>

#include "ortprof/analysis/findings/rules.hpp"
#include "ortprof/analysis/grouping.hpp"
#include "ortprof/analysis/roofline.hpp"
#include "ortprof/analysis/run_groups.hpp"
#include "ortprof/analysis/timing_notes.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/profile/session_settings.hpp"
#include "ortprof/profile/slice.hpp"
#include "ortprof/profile/weights.hpp"

namespace ortprof {
namespace {

RunCounts count_runs(const Profile& profile) {
  std::array<double, 3> by_role{};
  for (const bool is_recorded = profile.is_recorded(); const Run* run : timed_runs(profile))
    by_role.at(static_cast<size_t>(run->role)) += is_recorded ? run->weight : 1;
  const auto whole = [](double count) { return static_cast<size_t>(std::llround(count)); };
  const auto [warmup, counted, skipped] = by_role;
  RunCounts counts{whole(warmup + counted + skipped), whole(warmup), whole(counted)};
  for (const Source& source : profile.sources) counts.incomplete += source.incomplete;
  return counts;
}

Startup mean_startup(const std::vector<Source>& sources) {
  Startup result;
  for (const auto member : {&Startup::load_us, &Startup::init_us, &Startup::first_run_us}) {
    std::vector<double> known;
    for (const Source& source : sources) {
      if (const std::optional<double> time = source.startup.*member) known.push_back(*time);
    }
    if (!known.empty()) result.*member = mean(known);
  }
  return result;
}

void sum_up_nodes(Report& report) {
  constexpr double kHot = 0.02;
  const Profile& profile = *report.profile;
  PoolUsage pool{.threads = profile.sessions.size() == 1 ? profile.sessions.front().pool_threads : 0};
  double mapped_share = 0;
  double nodes_share = 0;
  for (const Row& row : report.node_rows) {
    const Node& node = profile.nodes[row.node];
    auto use = std::ranges::find(report.providers, node.provider, &ProviderUse::provider);
    if (use == report.providers.end()) use = report.providers.insert(use, {node.provider});
    ++use->nodes;
    use->share += row.share;
    nodes_share += row.share;
    if (node.origin.mapping != Mapping::kUnknown) mapped_share += row.share;
    if (node.uses_pool != false || !is_cpu(node)) continue;
    pool.idle_share += row.share;
    if (row.share >= kHot) pool.idle_nodes.push_back(row.node);
  }
  std::erase_if(report.providers, [](const ProviderUse& use) { return use.provider.empty(); });
  if (mapped_share > 0) report.mapped_share = mapped_share / nodes_share;
  if (pool.threads > 1 && std::ranges::any_of(profile.nodes, is_cpu)) report.pool = std::move(pool);
}

void sum_up_processes(Report& report, const Session& session) {
  const std::vector<Source>& sources = report.profile->sources;
  std::vector<double> slowdowns, probe_costs_us;
  for (const Source& source : sources) {
    report.usage += source.usage;
    if (source.memory.peak_bytes >= report.memory.peak_bytes) report.memory = source.memory;
    if (source.slowdown) slowdowns.push_back(*source.slowdown);
    if (source.probe_cost_us) probe_costs_us.push_back(*source.probe_cost_us);
  }
  if (!slowdowns.empty()) report.slowdown = median(slowdowns);
  if (!probe_costs_us.empty()) report.probe_cost_us = median(probe_costs_us);
  if (report.usage.seconds <= 0) return;
  if (!report.profile->has_steps())
    report.runs_per_second = static_cast<double>(report.runs.counted) / report.usage.seconds;
  // The samples of a kept workload take equal turns, which is not the mix that its latency stands for.
  if (report.runs_per_second && has_weights(*report.profile) && report.latency_us.mean > 0)
    *report.runs_per_second *= mean(counted_latencies(*report.profile)) / report.latency_us.mean;
  // Over a shorter time, reading the clocks is much of the work.
  constexpr double kShortestSeconds = 0.002;
  const double cores = report.usage.cpu_seconds / report.usage.seconds;
  if (report.usage.seconds >= kShortestSeconds && cores <= session.machine.logical_cores)
    report.busy_cores = cores;
  add_timing_notes(report, session);
}

/// A part shows the numbers that its runs have in the whole.
void renumber_runs(Report& part, const std::vector<uint32_t>& numbers) {
  for (SlowNode& slow : part.slow_nodes) {
    for (uint32_t& run : slow.runs) run = numbers[run];
  }
  const auto key = static_cast<size_t>(std::ranges::find(part.view.by, Key::kRun) - part.view.by.begin());
  if (key == part.view.by.size()) return;
  for (Row& row : part.grouping.rows) row.keys[key] = std::to_string(row.run = numbers[row.run]);
}

void add_parts(Report& report) {
  const std::vector<Part> parts = parts_of(*report.profile);
  if (parts.size() < (report.profile->program ? 1 : 2)) return;
  View view = report.view;
  std::erase_if(view.by, [](Key key) { return key == Key::kSession || key == Key::kPhase; });
  view.title.clear();
  const ProfileSlicer slicer(*report.profile);
  for (const Part& part : parts) {
    Profile own = slicer.slice(part.runs);
    // A process's use of time and memory is that of all phases.
    for (Source& source : own.has_steps() ? std::span(own.sources) : std::span<Source>()) {
      std::tie(source.usage, source.memory) = std::pair(Usage(), ProcessMemory());
      source.slowdown = slowdown_by_sample(own);
    }
    // One of the sessions may have run on the host alone.
    if (view.has(Key::kKernel) && own.device_calls.empty()) continue;
    report.parts.push_back(make_report(std::make_shared<const Profile>(std::move(own)), view));
    report.parts.back().part_name = part.name;
    renumber_runs(report.parts.back(), part.runs);
  }
}

/// Rows never join sessions, and join phases only where keys are given that leave the phase out.
void choose_keys(Report& report) {
  std::vector<Key>& by = report.view.by;
  const bool names_sessions = report.sessions.size() > 1 || (by.empty() && report.profile->program);
  if (by.empty()) by = report.phases.size() > 1 ? std::vector{Key::kPhase, Key::kOp} : std::vector{Key::kOp};
  if (names_sessions && !report.view.has(Key::kSession)) by.insert(by.begin(), Key::kSession);
}

}  // namespace

std::vector<const Run*> timed_runs(const Profile& profile) {
  std::vector<const Run*> runs;
  for (const Instrument instrument = profile.latency_instrument(); const Run& run : profile.runs) {
    if (run.instrument == instrument) runs.push_back(&run);
  }
  return runs;
}

std::vector<double> counted_latencies(const Profile& profile) {
  std::vector<double> latencies;
  for (const Run* run : timed_runs(profile)) {
    if (run->role == RunRole::kCounted) latencies.push_back(run->duration_us);
  }
  return latencies;
}

std::vector<const Report*> Report::parts_or_whole() const {
  std::vector<const Report*> all;
  for (const Report& part : parts) all.push_back(&part);
  return all.empty() ? std::vector{this} : all;
}

std::string Report::subject() const {
  if (!view.title.empty()) return view.title;
  if (!part_name.empty()) return part_name;
  if (profile->program) return join_for_shell(profile->program->command);
  if (profile->generation) return profile->generation->model;
  if (measured() != nullptr) return measured()->model;
  const std::vector<Source>& sources = profile->sources;
  if (std::ranges::count(sources, sources.front().name, &Source::name) == std::ssize(sources) &&
      (sessions.size() > 1 || sources.size() == 1))
    return sources.front().name;
  return sessions.size() > 1 ? count_of(sessions.size(), "session") : count_of(sources.size(), "trace");
}

void add_trials(Report& report, std::vector<RemedyTrial> trials) {
  report.trials = std::move(trials);
  for (Report& part : report.parts) {
    part.trials = report.trials;
    std::erase_if(part.trials, [&](const RemedyTrial& trial) {
      return !trial.session.empty() && trial.session != part.sessions.front().name;
    });
  }
  if (report.sessions.empty()) return;
  report.findings = find_causes(report);
  if (!report.trials.empty()) report.ruled_out = find_ruled_out(report);
}

Report make_report(std::shared_ptr<const Profile> profile, const View& view,
                   std::vector<RemedyTrial> trials) {
  Report report{.profile = std::move(profile), .view = view};
  const Profile& source = *report.profile;
  report.runs = count_runs(source);
  report.latency_us = summarize_latency(source);
  report.startup = mean_startup(source.sources);
  report.node_instrument = source.node_instrument();
  report.notes = source.notes;
  if (const Session* session = report.measured()) sum_up_processes(report, *session);
  add_run_groups(report);
  add_parts(report);
  add_replay_notes(report);
  if (source.generation) report.generation = sum_up_generation(report);
  choose_keys(report);

  report.slow = find_slow_calls(source);
  report.slow_nodes = slow_calls_by_node(source, report.slow);
  constexpr size_t kWorthAThread = 100'000;
  auto by_node = std::async(source.calls.size() > kWorthAThread ? std::launch::async : std::launch::deferred,
                            [&] { return group_calls(source, report.slow, report.node_view(), false); });
  report.grouping = group_calls(source, report.slow, report.view);
  Grouping nodes = by_node.get();
  report.node_rows = std::move(nodes.rows);
  report.node_totals = nodes.totals;
  add_bounds(source, report.node_rows);
  if (view.has(Key::kNode) && !view.has(Key::kRun)) add_bounds(source, report.grouping.rows);
  report.live = find_live_memory(source);
  if (report.live && report.parts.empty()) {
    add_memory(source, *report.live, report.view, report.grouping.rows);
    add_memory(source, *report.live, report.node_view(), report.node_rows);
  }
  sum_up_nodes(report);
  add_trials(report, std::move(trials));
  return report;
}

}  // namespace ortprof
