#include "ortprof/analysis/report.hpp"

#include <algorithm>
#include <future>

#include "ortprof/analysis/findings/rules.hpp"
#include "ortprof/analysis/roofline.hpp"
#include "ortprof/analysis/timing_notes.hpp"
#include "ortprof/base/text.hpp"

namespace ortprof {
namespace {

RunCounts count_runs(const Profile& profile) {
  RunCounts counts{.complete = profile.timed_runs()};
  for (size_t run = 0; run < counts.complete; ++run) {
    const RunRole role = profile.timed_run(run).role;
    counts.warmup += role == RunRole::kWarmup ? 1 : 0;
    counts.counted += role == RunRole::kCounted ? 1 : 0;
  }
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
  PoolUsage pool{.threads = profile.pool_threads};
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
  if (pool.threads > 1) report.pool = std::move(pool);
}

}  // namespace

std::vector<double> counted_latencies(const Profile& profile) {
  std::vector<double> latencies;
  latencies.reserve(profile.timed_runs());
  for (size_t number = 0; number < profile.timed_runs(); ++number) {
    if (const Run run = profile.timed_run(number); run.role == RunRole::kCounted)
      latencies.push_back(run.duration_us);
  }
  return latencies;
}

std::string Report::subject() const {
  if (profile->measurement) return profile->measurement->model;
  return profile->sources.size() == 1 ? profile->sources.front().name
                                      : count_of(profile->sources.size(), "trace");
}

Report make_report(std::shared_ptr<const Profile> profile, const View& view) {
  Report report{.profile = std::move(profile), .view = view};
  const Profile& source = *report.profile;
  report.runs = count_runs(source);
  report.latency_us = summarize(counted_latencies(source));
  report.startup = mean_startup(source.sources);
  report.notes = source.notes;
  if (source.measurement && source.measurement->usage.seconds > 0) {
    const Usage& usage = source.measurement->usage;
    report.runs_per_second = static_cast<double>(report.runs.counted) / usage.seconds;
    // Over a shorter time, reading the clocks is much of the work.
    constexpr double kShortestSeconds = 0.002;
    const double cores = usage.cpu_seconds / usage.seconds;
    if (usage.seconds >= kShortestSeconds && cores <= source.measurement->machine.logical_cores)
      report.busy_cores = cores;
    add_timing_notes(source, report.notes);
  }
  report.slow = find_slow_calls(source);
  report.slow_nodes = slow_calls_by_node(source, report.slow);
  constexpr size_t kWorthAThread = 100'000;
  auto by_node = std::async(source.calls.size() > kWorthAThread ? std::launch::async : std::launch::deferred,
                            [&] { return group_calls(source, report.slow, {.by = {Key::kNode}}, false); });
  report.grouping = group_calls(source, report.slow, view);
  Grouping nodes = by_node.get();
  report.node_rows = std::move(nodes.rows);
  report.node_totals = nodes.totals;
  add_bounds(source, report.node_rows);
  if (view.has(Key::kNode) && !view.has(Key::kRun)) add_bounds(source, report.grouping.rows);
  sum_up_nodes(report);
  report.findings = find_causes(report);
  return report;
}

}  // namespace ortprof
