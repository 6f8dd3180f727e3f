// Ends a test program whose test hangs. SIGALRM does that by default.
#include <gtest/gtest.h>
#include <unistd.h>

namespace {

class TimeLimit final : public testing::EmptyTestEventListener {
  void OnTestStart(const testing::TestInfo& /*test*/) override { ::alarm(300); }
};

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): gtest's own main gives no other place
[[maybe_unused]] const bool is_installed =
    (testing::UnitTest::GetInstance()->listeners().Append(new TimeLimit), true);

}  // namespace
