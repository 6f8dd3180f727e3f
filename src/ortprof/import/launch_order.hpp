#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace ortprof {

/// For kernels that tell only their operator and ran in the order of their launch: the place in `calls` of
/// the call that launched each, or kNone. Both lists hold a number for each operator, in the order of time.
std::vector<uint32_t> match_in_order(std::span<const uint32_t> kernels, std::span<const uint32_t> calls);

}  // namespace ortprof
