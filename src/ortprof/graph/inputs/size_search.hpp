#pragma once

#include <functional>
#include <span>

#include "ortprof/graph/graph_index.hpp"
#include "ortprof/graph/inputs/input_shapes.hpp"

namespace ortprof {

/// Changes guessed sizes until every node's demand on them is met, as far as a few seconds allow. Of several
/// sizes that would do, it takes one of `usual` or else the roundest. `choose` gives the shapes for pinned
/// sizes.
PinnedSizes search_sizes(const GraphIndex& graph, const std::vector<ModelInput>& inputs,
                         std::span<const int64_t> usual,
                         const std::function<ChosenShapes(const PinnedSizes&)>& choose);

}  // namespace ortprof
