#include "ortprof/base/text.hpp"

#include "ortprof/base/units.hpp"
#include "ortprof/profile/module_path.hpp"
#include "ortprof/profile/session_settings.hpp"
#include "property.hpp"

namespace ortprof {
namespace {

TEST(Units, KeepThreeDigitsAcrossEachStep) {
  EXPECT_EQ(format_time(0.25), "250 ns");
  EXPECT_EQ(format_time(999.4), "999 µs");
  EXPECT_EQ(format_time(999.6), "1.00 ms");
  EXPECT_EQ(format_time(12'345'678), "12.3 s");
  EXPECT_EQ(format_bytes(1'234'567), "1.23 MB");
  EXPECT_EQ(format_count(1234567), "1,234,567");
}

TEST(Text, SpellsOutWhatATerminalWouldActOn) {
  EXPECT_EQ(printable("a\x1b[2J\n\xff卷\xc2\x9b"), "a\\x1b[2J\\n\\xff卷\\u009b");
}

TEST(Text, ElidedAndWrappedTextFitsItsWidth) {
  EXPECT_EQ(elide("/encoder/layer.0/MatMul", 13), "/enc…0/MatMul");
  check_property([](const std::string& bytes) {
    const std::string text = printable(bytes + "卷积 é" + bytes);
    const auto width = any_from<size_t>(2, 40);
    RC_ASSERT(display_width(elide(text, width)) <= width);
    for (const std::string& line : wrap(text, width)) RC_ASSERT(display_width(line) <= width);
  });
}

TEST(Modules, FollowTheSlashesInAName) {
  EXPECT_EQ(module_of_name("/encoder/layer.0/MatMul"), "encoder/layer.0");
  EXPECT_EQ(module_of_name("/encoder/layer.0/MatMul/MatMulScaleFusion/"), "encoder/layer.0");
  EXPECT_EQ(module_of_name("Relu_0"), "");
  EXPECT_EQ(common_module(std::vector<std::string>{"a/layer.1/x", "a/layer.10"}), "a");
  EXPECT_EQ(cut_module("a/b/c", 2), "a/b");
}

TEST(Flags, StayTextInAShell) {
  EXPECT_EQ(join_for_shell(to_flags({.threads = 2, .fixed_dims = {{"a b'$(x)", 3}}})),
            "--threads 2 --fix-dim 'a b'\\''$(x)=3'");
}

}  // namespace
}  // namespace ortprof
