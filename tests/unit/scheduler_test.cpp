#include "ortprof/measure/scheduler.hpp"

#include <gtest/gtest.h>

namespace ortprof {
namespace {

/// Each of its runs moves a clock of its own by a fixed time.
struct SteadyContestant final : Contestant {
  explicit SteadyContestant(double seconds) : seconds_per_run(seconds) {}

  Block run(BlockRequest request) override {
    Block block;
    for (uint32_t run = 0;
         run < request.max_runs && (run < request.min_runs || block.usage.seconds < request.seconds); ++run) {
      block.latency_us.push_back(static_cast<float>(seconds_per_run * 1e6));
      block.usage.seconds += seconds_per_run;
      samples.push_back(request.rotation.sample_at(request.first_turn + run));
    }
    ++blocks;
    return block;
  }

  double seconds_per_run;
  std::vector<uint32_t> samples;
  int blocks = 0;
};

TEST(Scheduler, GivesAllTheSameSamplesInOneOrder) {
  SteadyContestant fast(0.001), slow(0.5);
  Heat heat{.contestants = {&fast, &slow}, .quota = {7}, .rotation = {3, 3}};
  Scheduler(1).take_turns({&heat, 1}, 4);
  EXPECT_EQ(fast.samples, (std::vector<uint32_t>{0, 1, 2, 0, 1, 2, 0}));
  EXPECT_EQ(slow.samples, fast.samples);
  EXPECT_EQ(fast.blocks, 4);
}

TEST(Scheduler, MakesUpForBlocksThatRanOver) {
  SteadyContestant contestant(0.03);
  Heat heat{.contestants = {&contestant}, .quota = {.seconds = 1.0}};
  Scheduler(1).take_turns({&heat, 1}, 10);
  EXPECT_EQ(contestant.samples.size(), 34U);
}

TEST(Scheduler, StopsOnceTheQuestionIsSettled) {
  SteadyContestant contestant(0.01);
  Heat heat{.contestants = {&contestant}, .quota = {100}};
  Scheduler(1).take_turns({&heat, 1}, 10, [](uint32_t rounds) { return rounds == 3; });
  EXPECT_EQ(contestant.samples.size(), 30U);
}

}  // namespace
}  // namespace ortprof
