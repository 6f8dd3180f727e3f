#include "ortprof/analysis/diff/replicates.hpp"

#include <algorithm>

#include "ortprof/base/interner.hpp"
#include "ortprof/profile/run_shapes.hpp"
#include "ortprof/profile/tensor_shape.hpp"
#include "ortprof/stats/summary.hpp"

namespace ortprof {
namespace {

constexpr size_t kEnoughProcesses = 5;

/// The counted runs with one instrument, in their replicates.
std::vector<std::vector<uint32_t>> split_runs(const Profile& profile, Instrument instrument,
                                              bool by_process) {
  std::vector<uint32_t> runs;
  for (uint32_t run = 0; run < profile.runs.size(); ++run) {
    if (profile.runs[run].role == RunRole::kCounted && profile.runs[run].instrument == instrument)
      runs.push_back(run);
  }
  const size_t blocks = std::min(runs.size(), std::clamp<size_t>(runs.size() / 4, 5, 10));
  std::vector<std::vector<uint32_t>> replicates(by_process ? profile.sources.size() : blocks);
  for (size_t at = 0; at < runs.size(); ++at)
    replicates[by_process ? profile.runs[runs[at]].source : at * blocks / runs.size()].push_back(runs[at]);
  std::erase_if(replicates, [](const std::vector<uint32_t>& own) { return own.empty(); });
  return replicates;
}

/// Only runs of one session, phase and size are alike. Each replicate says by what factor its runs were
/// slower than is usual for their kinds, and its latency is that factor times the usual mean of all runs.
std::vector<double> latencies_of(const Profile& profile,
                                 const std::vector<std::vector<uint32_t>>& replicates) {
  const std::vector<double> sizes = run_sizes(profile);
  Interner<std::tuple<uint32_t, Phase, uint32_t>> kinds;
  std::vector<std::vector<double>> of_kind, latencies;
  std::vector<std::vector<uint32_t>> strata;
  for (const std::vector<uint32_t>& runs : replicates) {
    latencies.emplace_back();
    strata.emplace_back();
    for (const uint32_t at : runs) {
      const Run& run = profile.runs[at];
      const uint32_t kind = kinds({profile.session_of(run), run.phase, size_class(sizes[at])});
      of_kind.resize(kinds.size());
      of_kind[kind].push_back(run.duration_us);
      latencies.back().push_back(run.duration_us);
      strata.back().push_back(kind);
    }
  }
  std::vector<double> usual_us;
  double all_us = 0;
  double runs = 0;
  for (const std::vector<double>& own : of_kind) {
    all_us += usual_us.emplace_back(median(own)) * static_cast<double>(own.size());
    runs += static_cast<double>(own.size());
  }
  std::vector<double> result;
  for (size_t at = 0; at < replicates.size(); ++at) {
    double expected_us = 0;
    for (const uint32_t kind : strata[at])
      expected_us += usual_us[kind] / static_cast<double>(strata[at].size());
    const bool has_one_kind = usual_us.size() == 1 || expected_us == 0;
    result.push_back(stratified_median(latencies[at], strata[at]) *
                     (has_one_kind ? 1 : all_us / runs / expected_us));
  }
  return result;
}

}  // namespace

Replicates take_replicates(const Profile& profile, Instrument instrument, bool took_turns) {
  Replicates result{
      .are_processes = took_turns || profile.sources.size() >= kEnoughProcesses * profile.sessions.size(),
      .of_run = std::vector(profile.runs.size(), kNone)};
  if (result.are_processes && instrument == Instrument::kNone && profile.samples.size() < 2) {
    for (const Source& source : profile.sources)
      result.latency_us.push_back(source.typical_latency_us.value_or(0));
  } else {
    result.latency_us = latencies_of(profile, split_runs(profile, instrument, result.are_processes));
  }
  if (profile.node_instrument() == Instrument::kNone) return result;
  // Each row has a figure for each replicate, so thousands of files share a bounded number.
  constexpr size_t kMostForRows = 256;
  const auto with_nodes = split_runs(profile, profile.node_instrument(), result.are_processes);
  result.count = static_cast<uint32_t>(std::min(with_nodes.size(), kMostForRows));
  for (size_t at = 0; at < with_nodes.size(); ++at) {
    for (const uint32_t run : with_nodes[at])
      result.of_run[run] = static_cast<uint32_t>(at * result.count / with_nodes.size());
  }
  return result;
}

}  // namespace ortprof
