#include <gtest/gtest.h>

#include "ortprof/analysis/figures/sweep_curves.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/output/chart/sheet.hpp"
#include "ortprof/output/html/markup.hpp"

namespace ortprof {
namespace {

TEST(Font, SpellsOutOnlyWhatItLacks) { EXPECT_EQ(Font().glyphs("é Ж µ×…−卷"), U"é Ж µ×…−\\u5377"); }

TEST(Font, MeasuresByItsOwnTables) {
  // In DejaVu Sans a digit advances 1303 of 2048 units.
  EXPECT_NEAR(Font().width("100", 20), 3 * 20 * 1303.0 / 2048, 1e-3);
}

TEST(Font, FitsANameByCuttingItsMiddle) {
  const Font font;
  EXPECT_EQ(font.fit("Conv", 12, 100), "Conv");
  const std::string cut = font.fit("/start" + std::string(100'000, 'W') + "/end", 12, 200);
  EXPECT_TRUE(cut.starts_with("/start") && cut.ends_with("/end")) << cut;
  EXPECT_LE(font.width(cut, 12), 200);
  EXPECT_GT(font.width(cut, 12), 185);
}

TEST(Ticks, AreRoundAndCrossZero) {
  const Ticks ticks(-0.45, 0.7, 6);
  std::vector<std::string> texts;
  texts.reserve(ticks.values.size());
  for (const double value : ticks.values) texts.push_back(ticks.text(value));
  EXPECT_EQ(texts, (std::vector<std::string>{"−0.4", "−0.2", "0", "0.2", "0.4", "0.6"}));
}

TEST(SweepCurves, PlaceShapesByTheirElements) {
  const Report report{std::make_shared<Profile>(Profile{.sessions = {{}}})};
  const SweepCurves sweep = sweep_curves(
      {{{"", report, {{"x", "2x5", 10}}}, {"", report, {{"x", "2x1", 2}}}, {"", report, {{"x", "2x2", 4}}}}});
  ASSERT_EQ(sweep.curves.size(), 1U);
  EXPECT_EQ(sweep.axis, "x");
  EXPECT_EQ(sweep.curves[0].points[1].size, "2x2");
  EXPECT_DOUBLE_EQ(sweep.curves[0].points[1].position, (4.0 - 2) / (10 - 2));
}

TEST(Markup, HoldsNothingThatXmlRefuses) {
  EXPECT_EQ(escape_markup("<a b=\"&\">\x01\xff\xef\xbf\xbf"),
            R"(&lt;a b=&quot;&amp;&quot;&gt;\x01\xff\uffff)");
}

}  // namespace
}  // namespace ortprof
