#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ortprof/graph/graph_index.hpp"

namespace ortprof {

/// What the nodes that read an input reveal about it.
struct InputHints {
  std::optional<int64_t> table_rows;  ///< the first value past the smallest table that it indexes
  int64_t first_row = 0;              ///< above 0 if the model subtracts from it first
  bool is_index = false;              ///< even where the table's size is unknown
  bool is_lengths = false;            ///< of sequences, for a recurrent node
  bool is_count = false;              ///< of a Loop's trips, a Range, a TopK or a shape
  bool is_recurrent_state = false;
  bool is_convolved = false;
  bool is_rescaled_image = false;
  std::optional<int64_t> step_axis;       ///< along which a recurrent node reads it
  std::optional<int64_t> cache_axis;      ///< along which the model appends to it
  std::map<int64_t, int64_t> axis_sizes;  ///< that weights demand; negative axes count from the end
  std::optional<int64_t> exact_elements;  ///< that a Reshape demands
  int64_t element_multiple = 1;
  std::optional<size_t> rank;
  std::vector<double> compared_with;
};

InputHints find_input_hints(const GraphIndex& graph, const std::string& input);

}  // namespace ortprof
