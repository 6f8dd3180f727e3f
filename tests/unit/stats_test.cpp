#include <gtest/gtest.h>

#include "ortprof/stats/inference.hpp"
#include "ortprof/stats/summary.hpp"

namespace ortprof {
namespace {

TEST(Summary, MatchesHandCalculation) {
  const Summary summary = summarize({4, 1, 3, 2, 10});
  EXPECT_DOUBLE_EQ(summary.mean, 4);
  EXPECT_DOUBLE_EQ(summary.stddev, std::sqrt(50.0 / 4));
  EXPECT_DOUBLE_EQ(summary.median, 3);
  EXPECT_DOUBLE_EQ(summary.p90, 7.6);
  EXPECT_DOUBLE_EQ(summary.min, 1);
  EXPECT_DOUBLE_EQ(summary.max, 10);
}

}  // namespace
}  // namespace ortprof
