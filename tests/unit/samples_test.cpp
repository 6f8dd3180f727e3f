#include <gtest/gtest.h>

#include "ortprof/measure/options.hpp"

namespace ortprof {
namespace {

TEST(Samples, LeaveNoFileBehind) {
  Path file;
  {
    RunOptions options;
    const std::vector<float> pixels(6, 0.5F);
    options.samples.add({{"image", {Tensor::of({1, 2, 3}, pixels)}}});
    file = options.samples.files().at(0).at(0).path;
    EXPECT_GE(std::filesystem::file_size(file), 6 * sizeof(float));
  }
  EXPECT_FALSE(std::filesystem::exists(file));
}

}  // namespace
}  // namespace ortprof
