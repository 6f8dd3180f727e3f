#pragma once

#include <string>
#include <vector>

#include "ortprof/graph/graph_index.hpp"

namespace ortprof {

/// Those that an input might have to match, the rarest first: a width recurs, a table of positions does not.
std::vector<int64_t> sizes_of_weights(const GraphIndex& graph);

/// The main graph's inputs on which the nodes with this name depend.
std::vector<std::string> inputs_reaching(const GraphIndex& graph, std::string_view node_name);

}  // namespace ortprof
