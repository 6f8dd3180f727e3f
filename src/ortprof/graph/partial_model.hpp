#pragma once

#include <optional>
#include <span>
#include <string>

#include "ortprof/graph/graph_index.hpp"

namespace ortprof {

/// The bytes of a model that has the same inputs and computes only these tensors of the main graph. Empty if
/// that takes weights which `graph` does not hold.
std::optional<std::string> model_computing(const GraphIndex& graph, std::span<const uint32_t> tensors);

}  // namespace ortprof
