#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace ortprof {

/// How one of ONNX's element types lies in memory.
struct ElementType {
  enum Family : uint8_t { kFloat, kSigned, kUnsigned, kBool, kString, kComplex };
  /// Which bit patterns of a float are not numbers.
  enum Specials : uint8_t { kIeee, kAllOnesIsNan, kNegativeZeroIsNan, kAllFinite };

  int code;
  std::string_view name;
  std::string_view ort_name;  ///< where ORT's traces spell it otherwise
  Family family;
  int bits;
  int mantissa_bits = 0;
  int exponent_bias = 0;
  Specials specials = kIeee;

  bool is_integer() const { return family == kSigned || family == kUnsigned; }
  double lowest() const;
  double highest() const;
  /// The largest finite value of a float.
  double largest_finite() const;
  /// Whether writing `value` changes it by no more than a float's rounding.
  bool holds(double value) const;
  double bytes_for(double elements) const;

  /// For any but strings. Of a complex number they touch the real part.
  double read(const char* data, size_t index) const;
  void write(char* data, size_t index, double value) const;
};

/// Fails for a code that this version does not know.
const ElementType& element_type(int code);
const ElementType* find_element_type(int code);
const ElementType* find_element_type(std::string_view name);

}  // namespace ortprof
