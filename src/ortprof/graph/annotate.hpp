#pragma once

#include <span>

#include "ortprof/graph/graph_index.hpp"
#include "ortprof/profile/profile.hpp"

namespace ortprof {

/// The numbers in some small tensors of a graph.
using TensorValues = HashMap<uint32_t, std::vector<double>>;

/// The tensors of the main graph, other than constants, on whose values the work of a node depends.
std::vector<uint32_t> tensors_that_size_work(const GraphIndex& graph);

/// Gives a profile's nodes their origins and work, and lists the folded nodes. `profiled` holds the
/// profile's number for each node of `optimised`, whose weights lie in `folder`.
void annotate(Profile& profile, const GraphIndex& source, const GraphIndex& optimised,
              std::span<const uint32_t> profiled, const TensorValues& values, const Path& folder);

/// The model's own count of channels, for the tensors of `optimised` that ORT may have padded.
HashMap<uint32_t, int64_t> unpadded_channels(const GraphIndex& source, const GraphIndex& optimised);

/// As much of that as names allow, for a trace whose optimised graph is gone.
void annotate_by_name(Profile& profile, const GraphIndex& source, const Path& folder);

}  // namespace ortprof
