#include "ortprof/measure/scheduler.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "ortprof/base/watcher.hpp"

namespace ortprof {
namespace {

/// What a heat has had so far, for each contestant.
struct Spent {
  uint32_t runs = 0;
  double seconds = 0;
};

/// Each block makes up for what those before it took too much or too little.
BlockRequest next_block(const Heat& heat, const Spent& spent, uint32_t block, uint32_t blocks) {
  const auto owed = static_cast<uint32_t>((uint64_t{heat.quota.runs} * (block + 1) + blocks - 1) / blocks);
  const uint32_t runs = owed - std::min(owed, spent.runs);
  BlockRequest request{
      .min_runs = runs, .max_runs = runs, .rotation = heat.rotation, .first_turn = heat.next_turn};
  if (!heat.quota.seconds) return request;
  request.min_runs = std::min(runs, heat.quota.fewest_in_block);
  request.seconds = *heat.quota.seconds * (block + 1) / blocks - spent.seconds;
  return request;
}

uint32_t to_count(double count) { return static_cast<uint32_t>(std::clamp(count, 1.0, 2e7)); }

}  // namespace

Quota Quota::part(uint32_t index, uint32_t parts) const {
  Quota own = *this;
  if (runs != UINT32_MAX) own.runs = runs / parts + (index < runs % parts ? 1 : 0);
  if (seconds) own.seconds = *seconds / parts;
  return own;
}

std::vector<size_t> Scheduler::shuffled(size_t count) {
  std::vector<size_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, random_);
  return order;
}

void Scheduler::take_turns(std::span<Heat> heats, uint32_t rounds,
                           const std::function<bool(uint32_t)>& is_settled) {
  std::vector<Spent> spent(heats.size());
  for (uint32_t round = 0; round < rounds; ++round) {
    std::optional<Step> step;
    if (rounds > 1) step.emplace("Measuring", round, rounds);
    for (size_t at = 0; at < heats.size(); ++at) {
      Heat& heat = heats[at];
      if (round % heat.every != 0) continue;
      const BlockRequest request =
          next_block(heat, spent[at], round / heat.every, (rounds + heat.every - 1) / heat.every);
      if (request.max_runs == 0) continue;
      uint32_t runs = 0;
      for (const size_t contestant : shuffled(heat.contestants.size())) {
        const Block block = heat.contestants[contestant]->run(request);
        runs = std::max(runs, static_cast<uint32_t>(block.latency_us.size()));
        spent[at].seconds += block.usage.seconds / static_cast<double>(heat.contestants.size());
        if (heat.on_block) heat.on_block(contestant, block);
      }
      spent[at].runs += runs;
      heat.next_turn += runs;
    }
    if (is_settled && is_settled(round + 1)) return;
  }
}

Rotation Pace::rotation_within(double seconds, uint32_t fewest) const {
  if (needs_whole_passes) return {samples, samples};
  return {samples, std::min(samples, std::max(to_count(seconds / seconds_per_request), fewest))};
}

Quota Pace::quota_for(double seconds, const Rotation& rotation) const {
  if (rotation.samples == 1) return {.seconds = seconds};
  return {.runs = rotation.in_turn * to_count(std::round(seconds / seconds_per_request / rotation.in_turn))};
}

double Pace::seconds_of(const Quota& quota) const {
  return std::min(quota.runs * seconds_per_request, quota.seconds.value_or(HUGE_VAL));
}

uint32_t count_rounds(const Quota& quota, const Pace& pace, double block_seconds, uint32_t fewest,
                      uint32_t most) {
  const uint32_t blocks =
      to_count(pace.seconds_of(quota) / std::max(block_seconds, pace.seconds_per_request));
  return std::min(std::clamp(blocks, fewest, most), quota.runs);
}

uint32_t count_process_pairs(const Quota& quota, const Pace& pace, double seconds_to_start) {
  constexpr double kFewest = 5;
  const double seconds = pace.seconds_of(quota);
  const double affordable = std::min(2 * std::max(seconds, 1.0) / seconds_to_start,
                                     quota.seconds ? seconds / pace.seconds_per_request / 2 : quota.runs);
  return std::min(to_count(std::clamp(affordable, kFewest, std::clamp(10 * seconds, 12.0, 200.0))),
                  quota.runs);
}

}  // namespace ortprof
