#pragma once

#include "ortprof/experiment/optimize/test_bench.hpp"

namespace ortprof {

/// Fills the bench's attempts, for about `seconds`: first rewrites that keep the outputs, then each precision
/// for the whole model, and then mixes that come close to the limit.
void search_rewrites(TestBench& bench, std::optional<double> max_error, double seconds);

}  // namespace ortprof
