#include "ortprof/profile/tensor_shape.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "ortprof/base/text.hpp"

namespace ortprof {

double element_count(std::span<const int64_t> dims) {
  double count = 1;
  for (const int64_t size : dims) count *= static_cast<double>(size);
  return count;
}

double element_count(const Shapes& shapes) {
  double count = 0;
  for (const auto* tensors : {&shapes.inputs, &shapes.outputs}) {
    for (const TensorShape& tensor : *tensors) count += element_count(tensor.dims);
  }
  return count;
}

double element_count(const Sample& sample) {
  double count = 0;
  for (const Dims& shape : sample.shapes) count += element_count(shape);
  return count;
}

uint32_t size_class(double elements) {
  return static_cast<uint32_t>(4 * std::log2(std::clamp(elements, 1.0, 1e30)));
}

std::string describe_shape(const InputSummary& input, std::string_view separator) {
  if (input.shape.empty() && separator == "x") return to_string(input.shape);
  std::vector<std::string> sizes;
  for (size_t axis = 0; axis < input.shape.size(); ++axis) {
    const bool varies = axis < std::min(input.smallest.size(), input.largest.size()) &&
                        input.smallest[axis] != input.largest[axis];
    sizes.push_back(varies ? fmt::format("{}..{}", input.smallest[axis], input.largest[axis])
                           : std::to_string(input.shape[axis]));
  }
  return fmt::format("{}", fmt::join(sizes, separator));
}

std::string to_string(const Dims& dims) {
  return dims.empty() ? "scalar" : fmt::format("{}", fmt::join(dims, "x"));
}

std::string to_string(const TensorShape& tensor) {
  return fmt::format("{}[{}]", tensor.type, fmt::join(tensor.dims, ","));
}

std::string to_string(const Shapes& shapes) {
  std::string text;
  for (const TensorShape& input : shapes.inputs) text += (text.empty() ? "" : ", ") + to_string(input);
  const char* separator = text.empty() ? "-> " : " -> ";
  for (const TensorShape& output : shapes.outputs) {
    text += separator + to_string(output);
    separator = ", ";
  }
  return text;
}

double bytes_in(const TensorShape& tensor) {
  // Any other type has its bits in its name, as "int64", "bfloat16", "Float8E4M3FN" and "Int4x2" do.
  const std::string& type = tensor.type;
  const size_t digits = type.find_first_of("0123456789");
  const int bits =
      type == "float"    ? 32
      : type == "double" ? 64
      : type == "bool"   ? 8
      : digits == type.npos
          ? 0
          : parse_number<int>(type.substr(digits, type.find_first_not_of("0123456789", digits) - digits))
                .value_or(0);
  return std::ceil(std::max(element_count(tensor.dims), 0.0) * bits / 8);
}

}  // namespace ortprof
