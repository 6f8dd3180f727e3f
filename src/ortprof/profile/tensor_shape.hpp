#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ortprof/profile/profile.hpp"

namespace ortprof {

/// As a double, since a product of sizes that a user typed can pass 64 bits.
double element_count(std::span<const int64_t> dims);

/// Of all inputs and outputs.
double element_count(const Shapes& shapes);

double element_count(const Sample& sample);
/// Equal for counts of elements that are within about a fifth of each other.
uint32_t size_class(double elements);

/// "1x3x224x224", or "scalar".
std::string to_string(const Dims& dims);
/// "1x5..87", where the sizes differ between samples.
std::string describe_shape(const InputSummary& input, std::string_view separator = "x");
/// "float[1,4]".
std::string to_string(const TensorShape& tensor);
/// "float[1,4], float[4] -> float[1,4]". Empty if the trace has no shapes.
std::string to_string(const Shapes& shapes);

/// 0 for strings, whose length a shape does not tell.
double bytes_in(const TensorShape& tensor);

}  // namespace ortprof
