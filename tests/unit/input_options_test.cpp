#include <gtest/gtest.h>

#include "ortprof/base/fail.hpp"
#include "ortprof/cli/option_syntax.hpp"
#include "ortprof/measure/sweep_points.hpp"

namespace ortprof {
namespace {

using ShapeMap = std::map<std::string, Dims>;

ShapeMap shapes_in(const std::string& text) {
  RunOptions options;
  parse_shapes(text, options.shapes);
  return single_input_request(options).shapes;
}

TEST(ShapeOption, TakesEachToolsSpelling) {
  const ShapeMap both{{"a", {1, 3}}, {"b", {4}}};
  for (const char* text : {"a=1x3,b=4", "a:1x3,b:4", "a:[1,3] b:[4]", "a[1,3],b[4]", "a=1,3,b=4"})
    EXPECT_EQ(shapes_in(text), both) << text;
  EXPECT_EQ(shapes_in("'x:0':1x2,s:scalar"), (ShapeMap{{"x:0", {1, 2}}, {"s", {}}}));
  EXPECT_EQ(shapes_in("1x8"), (ShapeMap{{"", {1, 8}}}));
  for (const char* text : {"a=1xq", "a=-1x3", "a", "a=1x", "a:[1,?]"})
    EXPECT_THROW(shapes_in(text), UsageError) << text;
}

TEST(Sweep, StepsThroughShapesAndMultipliesDims) {
  RunOptions options;
  for (const char* text : {"n=1", "k:7", "n=4", "k=7"}) parse_dims(text, options.dims);
  parse_shapes("a:[1,64][1,128]", options.shapes);
  std::vector<std::string> labels;
  for (const SweepPoint& point : sweep_points(options)) {
    labels.push_back(label_of(point.coordinates));
    EXPECT_EQ(point.request.dims.at("k"), 7);
  }
  EXPECT_EQ(labels, (std::vector<std::string>{"a=1x64 n=1", "a=1x64 n=4", "a=1x128 n=1", "a=1x128 n=4"}));
}

}  // namespace
}  // namespace ortprof
