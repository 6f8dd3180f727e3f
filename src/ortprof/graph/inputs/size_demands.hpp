#pragma once

#include <optional>
#include <string>

#include "ortprof/graph/graph_index.hpp"
#include "ortprof/profile/tensor_shape.hpp"

namespace ortprof {

/// What a node needs of the size of a tensor that it reads.
struct Demand {
  enum Kind : uint8_t { kEqual, kAtLeast, kMultiple };
  Kind kind = kEqual;
  double wanted = 0;
  double found = 0;  ///< NaN if it is unknown

  bool is_unmet() const;
  /// "a size of at least 10, where it gets 4".
  std::string describe() const;
};

/// The shapes in a main graph, by ONNX's shape inference.
class InferredShapes {
 public:
  /// Inputs that `input_shapes` leaves out keep their declared shapes.
  InferredShapes(const GraphIndex& graph, const HashMap<std::string, Dims>& input_shapes);

  std::optional<Demand> demand_of(uint32_t node) const;
  /// The first node that cannot run on these shapes, or kNone.
  uint32_t first_unmet() const;

 private:
  const GraphIndex& graph_;
  HashMap<uint32_t, Dims> shapes_;  ///< by tensor; an unknown size is negative
};

}  // namespace ortprof
