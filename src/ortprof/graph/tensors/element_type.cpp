#include "ortprof/graph/tensors/element_type.hpp"

#include <onnx/onnx_pb.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>

#include "ortprof/base/fail.hpp"

namespace ortprof {
namespace {

using Proto = onnx::TensorProto;
using enum ElementType::Family;
using enum ElementType::Specials;

constexpr auto kTypes = std::to_array<ElementType>({
    {Proto::FLOAT, "float", "", kFloat, 32, 23, 127},
    {Proto::UINT8, "uint8", "", kUnsigned, 8},
    {Proto::INT8, "int8", "", kSigned, 8},
    {Proto::UINT16, "uint16", "", kUnsigned, 16},
    {Proto::INT16, "int16", "", kSigned, 16},
    {Proto::INT32, "int32", "", kSigned, 32},
    {Proto::INT64, "int64", "", kSigned, 64},
    {Proto::STRING, "string", "", kString, 0},
    {Proto::BOOL, "bool", "", kBool, 8},
    {Proto::FLOAT16, "float16", "", kFloat, 16, 10, 15},
    {Proto::DOUBLE, "double", "", kFloat, 64, 52, 1023},
    {Proto::UINT32, "uint32", "", kUnsigned, 32},
    {Proto::UINT64, "uint64", "", kUnsigned, 64},
    {Proto::COMPLEX64, "complex64", "", kComplex, 64},
    {Proto::COMPLEX128, "complex128", "", kComplex, 128},
    {Proto::BFLOAT16, "bfloat16", "", kFloat, 16, 7, 127},
    {Proto::FLOAT8E4M3FN, "float8e4m3fn", "Float8E4M3FN", kFloat, 8, 3, 7, kAllOnesIsNan},
    {Proto::FLOAT8E4M3FNUZ, "float8e4m3fnuz", "Float8E4M3FNUZ", kFloat, 8, 3, 8, kNegativeZeroIsNan},
    {Proto::FLOAT8E5M2, "float8e5m2", "Float8E5M2", kFloat, 8, 2, 15},
    {Proto::FLOAT8E5M2FNUZ, "float8e5m2fnuz", "Float8E5M2FNUZ", kFloat, 8, 2, 16, kNegativeZeroIsNan},
    {Proto::UINT4, "uint4", "UInt4x2", kUnsigned, 4},
    {Proto::INT4, "int4", "Int4x2", kSigned, 4},
    {Proto::FLOAT4E2M1, "float4e2m1", "Float4E2M1", kFloat, 4, 1, 1, kAllFinite},
    {Proto::FLOAT8E8M0, "float8e8m0", "Float8E8M0", kFloat, 8, 0, 127, kAllOnesIsNan},
    {Proto::UINT2, "uint2", "UInt2x4", kUnsigned, 2},
    {Proto::INT2, "int2", "Int2x4", kSigned, 2},
});

uint64_t ones(int count) { return count >= 64 ? UINT64_MAX : (uint64_t{1} << count) - 1; }

/// The pattern of the largest finite value.
uint64_t largest_pattern(const ElementType& type) {
  const uint64_t all = ones(type.bits - 1);
  if (type.specials == kIeee) return all - ones(type.mantissa_bits) - 1;
  return type.specials == kAllOnesIsNan ? all - 1 : all;
}

double decode_float(const ElementType& type, uint64_t pattern) {
  if (type.bits == 32) return std::bit_cast<float>(static_cast<uint32_t>(pattern));
  if (type.bits == 64) return std::bit_cast<double>(pattern);
  if (type.mantissa_bits == 0)
    return pattern == 0xff ? NAN : std::ldexp(1, static_cast<int>(pattern) - type.exponent_bias);
  const uint64_t magnitude = pattern & ones(type.bits - 1);
  const double sign = magnitude == pattern ? 1 : -1;
  if (type.specials == kNegativeZeroIsNan && sign < 0 && magnitude == 0) return NAN;
  const uint64_t mantissa = magnitude & ones(type.mantissa_bits);
  if (magnitude > largest_pattern(type))
    return type.specials == kIeee && mantissa == 0 ? sign * HUGE_VAL : NAN;
  const auto exponent = static_cast<int>(magnitude >> type.mantissa_bits);
  const uint64_t significand = exponent == 0 ? mantissa : mantissa | uint64_t{1} << type.mantissa_bits;
  return sign * std::ldexp(static_cast<double>(significand),
                           std::max(exponent, 1) - type.exponent_bias - type.mantissa_bits);
}

/// Rounds to the nearest, and saturates.
uint64_t encode_float(const ElementType& type, double value) {
  if (type.bits == 32) return std::bit_cast<uint32_t>(static_cast<float>(value));
  if (type.bits == 64) return std::bit_cast<uint64_t>(value);
  const uint64_t sign_bit = uint64_t{1} << (type.bits - 1);
  if (std::isnan(value)) return type.specials == kNegativeZeroIsNan ? sign_bit : ones(type.bits);
  const double size = std::min(std::abs(value), 1e300);
  const int exponent = size == 0 ? 0 : std::ilogb(size) + type.exponent_bias;
  if (type.mantissa_bits == 0) return static_cast<uint64_t>(std::clamp(exponent, 0, 0xfe));
  const int stored = std::max(exponent, 1);
  const auto significand = static_cast<uint64_t>(
      std::nearbyint(std::ldexp(size, type.mantissa_bits + type.exponent_bias - stored)));
  const uint64_t limit = largest_pattern(type) + (std::isinf(value) && type.specials == kIeee ? 1 : 0);
  const uint64_t magnitude =
      std::min((static_cast<uint64_t>(stored - 1) << type.mantissa_bits) + significand, limit);
  return value < 0 && magnitude != 0 ? magnitude | sign_bit : magnitude;
}

}  // namespace

double ElementType::lowest() const {
  if (family == kSigned) return -std::ldexp(1, bits - 1);
  return family == kUnsigned || family == kBool ? 0 : -HUGE_VAL;
}

double ElementType::highest() const {
  if (!is_integer()) return family == kBool ? 1 : HUGE_VAL;
  return std::floor(std::nextafter(std::ldexp(1, family == kSigned ? bits - 1 : bits), 0));
}

double ElementType::largest_finite() const {
  return decode_float(*this, mantissa_bits == 0 ? 0xfe : largest_pattern(*this));
}

bool ElementType::holds(double value) const {
  if (family == kComplex) return true;
  if (family == kFloat)
    return !std::isfinite(value) ||
           std::abs(value) <= largest_finite() * (1 + std::ldexp(1, -mantissa_bits - 2));
  return value == std::floor(value) && value >= lowest() && value <= highest();
}

double ElementType::bytes_for(double elements) const { return std::ceil(elements * bits / 8); }

double ElementType::read(const char* data, size_t index) const {
  if (family == kComplex)
    return element_type(bits == 64 ? Proto::FLOAT : Proto::DOUBLE).read(data, 2 * index);
  const size_t first_bit = index * static_cast<size_t>(bits);
  uint64_t pattern = 0;
  std::memcpy(&pattern, data + first_bit / 8, static_cast<size_t>(bits + 7) / 8);
  pattern = pattern >> first_bit % 8 & ones(bits);
  if (family == kFloat) return decode_float(*this, pattern);
  if (family != kSigned) return static_cast<double>(pattern);
  return static_cast<double>(static_cast<int64_t>(pattern << (64 - bits)) >> (64 - bits));
}

void ElementType::write(char* data, size_t index, double value) const {
  if (family == kComplex)
    return element_type(bits == 64 ? Proto::FLOAT : Proto::DOUBLE).write(data, 2 * index, value);
  const double whole = std::isnan(value) ? 0 : std::clamp(value, lowest(), highest());
  const uint64_t pattern = family == kFloat    ? encode_float(*this, value)
                           : family == kSigned ? static_cast<uint64_t>(static_cast<int64_t>(whole))
                                               : static_cast<uint64_t>(whole);
  const size_t first_bit = index * static_cast<size_t>(bits);
  char* byte = data + first_bit / 8;
  if (bits >= 8) {
    std::memcpy(byte, &pattern, static_cast<size_t>(bits) / 8);
    return;
  }
  const uint64_t others = static_cast<unsigned char>(*byte) & ~(ones(bits) << first_bit % 8);
  *byte = static_cast<char>(others | (pattern & ones(bits)) << first_bit % 8);
}

const ElementType* find_element_type(int code) {
  return code >= 1 && code <= std::ssize(kTypes) ? &kTypes[static_cast<size_t>(code - 1)] : nullptr;
}

const ElementType* find_element_type(std::string_view name) {
  const auto* found = std::ranges::find_if(
      kTypes, [&](const ElementType& type) { return type.name == name || type.ort_name == name; });
  return found == kTypes.end() || name.empty() ? nullptr : found;
}

const ElementType& element_type(int code) {
  const ElementType* type = find_element_type(code);
  if (type == nullptr) fail("ONNX element type {} is unknown to this ortprof. Upgrade it.", code);
  return *type;
}

}  // namespace ortprof
