#include "ortprof/analysis/generation.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "ortprof/analysis/report.hpp"
#include "ortprof/analysis/roofline.hpp"
#include "ortprof/stats/summary.hpp"

namespace ortprof {
namespace {

/// Calls `visit(run, step, generation)` for each timed step after the warm-up. Each generation has each step
/// once.
void for_each_step(const Profile& profile, const auto& visit) {
  std::vector<size_t> seen(profile.samples.size());
  for (const Run* run : timed_runs(profile)) {
    if (run->role == RunRole::kWarmup || run->sample == kNone) continue;
    if (const std::optional<GenerationStep>& step = profile.samples[run->sample].step)
      visit(*run, *step, seen[run->sample]++);
  }
}

/// By the length of the cache.
using TokenTimes = std::vector<std::pair<double, double>>;

std::pair<double, double> middle_of(std::span<const std::pair<double, double>> tokens) {
  std::vector<double> lengths, times_us;
  for (const auto& [length, us] : tokens) {
    lengths.push_back(length);
    times_us.push_back(us);
  }
  return {median(std::move(lengths)), median(std::move(times_us))};
}

/// Medians of two groups, since a least-squares line would follow one pause.
std::optional<GenerationFigures::CacheCost> fit_cache_cost(const TokenTimes& short_ones,
                                                           const TokenTimes& counted) {
  constexpr size_t kFewest = 9;
  if (counted.empty() || (short_ones.empty() && counted.size() < kFewest)) return std::nullopt;
  const std::span all(counted);
  const auto [short_length, short_us] =
      middle_of(short_ones.empty() ? all.first(all.size() / 3) : std::span(short_ones));
  const auto [long_length, long_us] = middle_of(short_ones.empty() ? all.last(all.size() / 3) : all);
  const auto [length, us] = middle_of(all);
  const double slope =
      std::clamp((long_us - short_us) / std::max(long_length - short_length, 1.0), 0.0, us / length);
  return {{us - slope * length, slope, length}};
}

std::optional<GenerationFigures::Bandwidth> decode_bandwidth(const Report& report, double token_us) {
  for (const Report& part : report.parts) {
    const std::optional<MachinePeaks>& peaks = part.profile->sessions.front().peaks;
    if (part.profile->runs.front().phase != Phase::kDecode || !peaks || peaks->bandwidth.empty()) continue;
    double bytes = 0;
    for (const Row& row : part.node_rows) bytes += row.bytes.value_or(0);
    if (bytes > 0)
      return {{bytes, bytes / token_us / 1e3, bytes / token_us / 1e3 / bandwidth_for(*peaks, bytes)}};
  }
  return std::nullopt;
}

}  // namespace

GenerationFigures sum_up_generation(const Report& report) {
  const Profile& profile = *report.profile;
  // A token takes a run of each of its models.
  std::map<std::pair<bool, uint32_t>, std::vector<double>> tokens;
  for_each_step(profile, [&](const Run& run, const GenerationStep& step, size_t generation) {
    std::vector<double>& own = tokens[{step.token != kNone, step.cache_length}];
    own.resize(std::max(own.size(), generation + 1));
    own[generation] += run.duration_us;
  });

  GenerationFigures figures{summarize(tokens[{true, 0}])};
  std::array<TokenTimes, 2> later;
  std::vector<double> all_us;
  double later_us = 0;
  for (const auto& [key, times_us] : tokens) {
    const auto [counts, length] = key;
    if (length == 0) continue;
    later[counts].emplace_back(length, median(times_us));
    if (!counts) continue;
    later_us += later[counts].back().second;
    std::ranges::copy(times_us, std::back_inserter(all_us));
  }
  figures.token_us = summarize(std::move(all_us));
  figures.whole_us = figures.first_token_us.median + later_us;
  if (const uint32_t prompt = profile.generation.value().prompt_tokens;
      prompt > 1 && figures.first_token_us.median > 0)
    figures.prompt_tokens_per_second = 1e6 * prompt / figures.first_token_us.median;
  if (later_us <= 0) return figures;
  figures.tokens_per_second = 1e6 * static_cast<double>(later[1].size()) / later_us;
  figures.cache_cost = fit_cache_cost(later[0], later[1]);
  figures.bandwidth = decode_bandwidth(report, figures.token_us.median);
  return figures;
}

std::vector<double> generation_replicates(const Profile& profile, std::optional<Phase> phase,
                                          bool by_process) {
  std::vector<size_t> process_of, processes(profile.sessions.size());
  for (const Source& source : profile.sources) process_of.push_back(processes[source.session]++);
  struct Replicate {
    std::map<std::pair<Phase, Phase>, std::vector<double>> times_us;
    std::set<size_t> generations;
  };
  std::map<size_t, Replicate> replicates;
  for_each_step(profile, [&](const Run& run, const GenerationStep& step, size_t generation) {
    // A model that only embeds tokens counts toward the phase that takes them.
    const Phase served = step.phase != Phase::kNone ? step.phase
                         : step.token == 0          ? Phase::kPrefill
                                                    : Phase::kDecode;
    if (step.token == kNone || phase.value_or(served) != served) return;
    Replicate& own = replicates[by_process ? process_of[run.source] : generation];
    own.times_us[{served, step.phase}].push_back(run.duration_us);
    own.generations.insert(generation);
  });
  std::vector<double> values;
  for (const Replicate& own : replicates | std::views::values) {
    double& us = values.emplace_back();
    for (const std::vector<double>& times_us : own.times_us | std::views::values)
      us += median(times_us) *
            (phase ? 1 : static_cast<double>(times_us.size()) / static_cast<double>(own.generations.size()));
  }
  return values;
}

}  // namespace ortprof
