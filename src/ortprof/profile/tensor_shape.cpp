#include "ortprof/profile/tensor_shape.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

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

}  // namespace ortprof
