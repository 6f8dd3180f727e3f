#include "ortprof/graph/tensors/element_type.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <cstring>

namespace ortprof {
namespace {

uint32_t bits_of(const char* type, double value) {
  uint32_t bits = 0;
  find_element_type(type)->write(reinterpret_cast<char*>(&bits), 0, value);
  return bits;
}

// The patterns are those of IEEE 754 and of ONNX's pages on float8 and float4.
TEST(ElementType, WritesKnownPatterns) {
  EXPECT_EQ(bits_of("float16", 1), 0x3c00);
  EXPECT_EQ(bits_of("float16", -65504), 0xfbff);
  EXPECT_EQ(bits_of("float16", std::ldexp(1, -24)), 0x0001);
  EXPECT_EQ(bits_of("bfloat16", 3.140625), 0x4049);
  EXPECT_EQ(bits_of("float8e4m3fn", 1000), 0x7e);  // saturates at 448
  EXPECT_EQ(bits_of("float8e4m3fnuz", 240), 0x7f);
  EXPECT_EQ(bits_of("float8e5m2", 57344), 0x7b);
  EXPECT_EQ(bits_of("float4e2m1", -6), 0xf);
  EXPECT_EQ(bits_of("float8e8m0", 4), 129);
  EXPECT_EQ(bits_of("int4", -8), 0x8);
}

TEST(ElementType, ReadsBackEveryNarrowPattern) {
  for (int code = 1; const ElementType* type = find_element_type(code); ++code) {
    if (type->bits == 0 || type->bits > 16 || type->family == ElementType::kBool) continue;
    for (uint32_t pattern = 0; pattern < 1U << type->bits; ++pattern) {
      const double value = type->read(reinterpret_cast<const char*>(&pattern), 0);
      if (!std::isnan(value) && value != 0) {
        ASSERT_EQ(bits_of(type->name.data(), value), pattern) << type->name;
      }
    }
  }
}

TEST(ElementType, PacksTheFirstElementInTheLowBits) {
  char byte = 0;
  find_element_type("uint4")->write(&byte, 0, 1);
  find_element_type("uint4")->write(&byte, 1, 7);
  EXPECT_EQ(byte, 0x71);
}

}  // namespace
}  // namespace ortprof
