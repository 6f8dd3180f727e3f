#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ortprof {

using Dims = std::vector<int64_t>;

struct TensorShape {
  std::string type;  ///< as ORT spells it: "float", "int64"
  Dims dims;
  bool operator==(const TensorShape&) const = default;
};

/// What one call of a node took and gave. ORT lists neither prepacked weights nor sequences, so a
/// position here is not an input number.
struct Shapes {
  std::vector<TensorShape> inputs;
  std::vector<TensorShape> outputs;
  bool operator==(const Shapes&) const = default;
};

/// As a double, since a product of sizes that a user typed can pass 64 bits.
double element_count(std::span<const int64_t> dims);

/// Of all inputs and outputs.
double element_count(const Shapes& shapes);

/// "1x3x224x224", or "scalar".
std::string to_string(const Dims& dims);
/// "float[1,4]".
std::string to_string(const TensorShape& tensor);
/// "float[1,4], float[4] -> float[1,4]". Empty if the trace has no shapes.
std::string to_string(const Shapes& shapes);

}  // namespace ortprof
