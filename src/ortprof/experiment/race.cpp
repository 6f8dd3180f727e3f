#include "ortprof/experiment/race.hpp"

#include "ortprof/analysis/diff/ratio.hpp"
#include "ortprof/base/stopwatch.hpp"

namespace ortprof {

Rotation samples_for_race(const LatencyRunner& runner, double block_seconds) {
  constexpr uint32_t kFewestSamples = 4, kMostSamples = 32;
  const Pace& pace = runner.record().pace;
  // Each pass over slow samples takes much of a search's time.
  Rotation rotation =
      pace.rotation_within(block_seconds, pace.seconds_per_request < 0.1 ? kFewestSamples : 1);
  if (!pace.needs_whole_passes) rotation.in_turn = std::min(rotation.in_turn, kMostSamples);
  return rotation;
}

RaceResult race(LatencyRunner& rival, LatencyRunner& holder, const Race& rules) {
  constexpr uint32_t kFewestRounds = 3, kMostRounds = 40;
  const Rotation rotation = samples_for_race(holder, rules.block_seconds);
  Quota quota = holder.record().pace.quota_for(rules.block_seconds, rotation);
  quota = quota.seconds ? Quota{.seconds = *quota.seconds * kMostRounds} : Quota{quota.runs * kMostRounds};
  std::array<std::vector<double>, 2> values, latencies;
  Heat heat{.contestants = {&rival, &holder},
            .quota = quota,
            .rotation = rotation,
            .on_block = [&](size_t side, const Block& block) {
              values[side].push_back(rules.metric(block));
              latencies[side].push_back(block.typical_us());
            }};
  const Stopwatch racing;
  Ratio gain;
  Scheduler().take_turns({&heat, 1}, kMostRounds, [&](uint32_t rounds) {
    gain = ratio_of(values[0], values[1], true);
    // A long run averages its own noise, so fewer rounds tell a clear loss.
    const bool is_clear_loss =
        gain.value < (holder.record().seconds_per_run > 0.1 && rules.gain_to_beat ? 0.9 : 0.6);
    const bool is_lost =
        is_clear_loss || (rounds >= kFewestRounds && gain.interval.high < rules.gain_to_beat.value_or(1));
    const bool is_won =
        rounds >= 2 * kFewestRounds && gain.interval.low > rules.gain_to_beat.value_or(HUGE_VAL);
    // A large gain is worth the rounds that prove it, whatever they take from later races.
    const bool is_promising =
        rules.gain_to_beat && gain.value > 1.15 && gain.interval.low <= 1 && rounds < 4 * kFewestRounds;
    return is_lost || is_won ||
           (rounds >= kFewestRounds && racing.seconds() > rules.seconds && !is_promising);
  });
  return {gain, ratio_of(latencies[1], latencies[0], true).value};
}

}  // namespace ortprof
