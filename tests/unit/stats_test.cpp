#include <gtest/gtest.h>

#include "ortprof/analysis/diff/ratio.hpp"
#include "ortprof/stats/summary.hpp"

namespace ortprof {
namespace {

std::vector<double> sample_a() { return {10.1, 9.8, 10.4, 10.0, 9.7, 10.3, 14.0, 9.9, 10.2, 10.05}; }
std::vector<double> sample_b() {
  return {11.2, 10.9, 11.5, 11.0, 8.0, 11.3, 11.1, 10.8, 11.6, 11.25, 11.05, 12.4};
}

void expect_estimate(const Estimate& estimate, double p_value, Interval interval) {
  EXPECT_NEAR(estimate.p_value() / p_value, 1, 1e-9);
  EXPECT_NEAR(estimate.interval().low, interval.low, 1e-9);
  EXPECT_NEAR(estimate.interval().high, interval.high, 1e-9);
}

TEST(Summary, MatchesHandCalculation) {
  const Summary summary = summarize({4, 1, 3, 2, 10});
  EXPECT_DOUBLE_EQ(summary.mean, 4);
  EXPECT_DOUBLE_EQ(summary.stddev, std::sqrt(50.0 / 4));
  EXPECT_DOUBLE_EQ(summary.min, 1);
  EXPECT_DOUBLE_EQ(summary.max, 10);
}

TEST(Summary, MatchesNumpyPercentile) {
  const Summary summary = summarize(sample_b());
  EXPECT_DOUBLE_EQ(summary.median, 11.15);
  EXPECT_DOUBLE_EQ(summary.p90, 11.59);
  EXPECT_DOUBLE_EQ(summary.p99, 12.312);
}

TEST(Inference, MatchesScipyTtest1samp) {
  std::vector<double> shifted = sample_a();
  for (double& value : shifted) value -= 10;
  expect_estimate(estimate_mean(shifted), 0.2957325116500805, {-0.46181657934064685, 1.3518165793406471});
}

// scipy.stats.ttest_ind(b, a, equal_var=False)
TEST(Inference, MatchesScipyWelch) {
  expect_estimate(difference(estimate_mean(sample_a()), estimate_mean(sample_b())), 0.27542669238020256,
                  {-0.4902712946912595, 1.6169379613579282});
}

// scipy.stats.ttest_ind(b, a, equal_var=False, trim=0.2)
TEST(Inference, MatchesScipyYuen) {
  expect_estimate(trimmed_difference(sample_a(), sample_b(), false), 6.297793084477762e-06,
                  {0.7644003536258206, 1.3772663130408487});
}

TEST(Inference, HolmMultipliesByTheTestsLeftAndNeverFalls) {
  const std::vector<double> adjusted = holm_adjusted(std::vector{0.04, 0.01, 0.03, 0.5});
  EXPECT_DOUBLE_EQ(adjusted[1], 0.04);
  EXPECT_DOUBLE_EQ(adjusted[2], 0.09);
  EXPECT_DOUBLE_EQ(adjusted[0], 0.09);
  EXPECT_DOUBLE_EQ(adjusted[3], 0.5);
}

TEST(Ratio, PairingCancelsNoiseThatBothSidesShare) {
  const std::vector<double> a{100, 200, 150, 300, 120};
  const std::vector<double> b{110, 220, 165, 330, 132};
  EXPECT_NEAR(ratio_of(a, b, true).interval.low, 1.1, 1e-9);
  EXPECT_LT(ratio_of(a, b, false).interval.low, 1);
  EXPECT_FALSE(ratio_of(std::vector{1.0}, std::vector{2.0}, false).has_interval());
}

}  // namespace
}  // namespace ortprof
