#include "ortprof/analysis/diff/replicates.hpp"

#include <algorithm>
#include <ranges>

#include "ortprof/analysis/generation.hpp"
#include "ortprof/base/interner.hpp"
#include "ortprof/profile/run_shapes.hpp"
#include "ortprof/profile/tensor_shape.hpp"
#include "ortprof/stats/summary.hpp"

namespace ortprof {
namespace {

constexpr size_t kEnoughProcesses = 5;
constexpr size_t kFewestOfSize = 5;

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
void set_latencies(const Profile& profile, const std::vector<std::vector<uint32_t>>& replicates,
                   Replicates& result) {
  const std::vector<double> sizes = run_sizes(profile);
  const auto kind_of = [&](uint32_t at) {
    return std::tuple(profile.session_of(profile.runs[at]), profile.runs[at].phase, size_class(sizes[at]));
  };
  HashMap<std::tuple<uint32_t, Phase, uint32_t>, size_t> counts;
  for (const uint32_t at : replicates | std::views::join) ++counts[kind_of(at)];
  Interner<std::tuple<uint32_t, Phase, uint32_t>> kinds;
  std::vector<std::vector<double>> of_kind, latencies;
  std::vector<std::vector<uint32_t>> strata;
  for (const std::vector<uint32_t>& runs : replicates) {
    latencies.emplace_back();
    strata.emplace_back();
    for (const uint32_t at : runs) {
      const Run& run = profile.runs[at];
      // A few runs would be their own measure of what is usual, and hide their noise. So rare sizes count as
      // one.
      auto key = kind_of(at);
      if (counts[key] < kFewestOfSize) std::get<2>(key) = kNone;
      const uint32_t kind = kinds(key);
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
    const auto [session, phase, size] = kinds[static_cast<uint32_t>(usual_us.size())];
    const double own_us = usual_us.emplace_back(median(own)) * static_cast<double>(own.size());
    Replicates::Part& part = result.parts[{session, phase}];
    part = {part.runs + static_cast<double>(own.size()), part.usual_us + own_us};
    all_us += own_us;
    runs += static_cast<double>(own.size());
  }
  for (size_t at = 0; at < replicates.size(); ++at) {
    double expected_us = 0;
    for (const uint32_t kind : strata[at])
      expected_us += usual_us[kind] / static_cast<double>(strata[at].size());
    const bool has_one_kind = usual_us.size() == 1 || expected_us == 0;
    result.latency_us.push_back(stratified_median(latencies[at], strata[at]) *
                                (has_one_kind ? 1 : all_us / runs / expected_us));
  }
}

}  // namespace

Replicates take_replicates(const Profile& profile, Instrument instrument, bool took_turns) {
  if (took_turns && profile.program) {
    Replicates runs{.are_processes = true};
    std::ranges::transform(profile.program->runs, std::back_inserter(runs.latency_us), &ProgramRun::wall_us);
    return runs;
  }
  const auto processes = std::ranges::count(profile.sources, false, &Source::joins_previous);
  Replicates result{
      .are_processes =
          took_turns ? processes > 1 : profile.sources.size() >= kEnoughProcesses * profile.sessions.size(),
      .of_run = std::vector(profile.runs.size(), kNone)};
  if (profile.generation && instrument == Instrument::kNone) {
    result.latency_us = generation_replicates(profile, std::nullopt, result.are_processes);
  } else if (result.are_processes && instrument == Instrument::kNone &&
             (took_turns || (profile.samples.size() < 2 && !profile.is_recorded()))) {
    for (const Source& source : profile.sources) {
      if (!source.joins_previous) result.latency_us.push_back(source.typical_latency_us.value_or(0));
    }
  } else {
    set_latencies(profile, split_runs(profile, instrument, result.are_processes), result);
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

void weigh_alike(std::array<Replicates, 2>& sides) {
  if (sides[0].parts.size() < 2 ||
      !std::ranges::equal(sides[0].parts | std::views::keys, sides[1].parts | std::views::keys))
    return;
  for (Replicates& side : sides) {
    Replicates::Part own, shared;
    for (const auto& [key, part] : side.parts) {
      const double runs = sides[0].parts[key].runs + sides[1].parts[key].runs;
      own = {own.runs + part.runs, own.usual_us + part.usual_us};
      shared = {shared.runs + runs, shared.usual_us + runs * part.usual_us / part.runs};
    }
    for (double& us : side.latency_us)
      us *= own.usual_us > 0 ? shared.usual_us / shared.runs / (own.usual_us / own.runs) : 1;
  }
}

}  // namespace ortprof
