#pragma once

#include <cstddef>

namespace ortprof {

// A trace past one of these is refused. docs/traces.md lists them.
inline constexpr size_t kMaxEventBytes = size_t{16} << 20;
inline constexpr size_t kMaxJsonDepth = 256;
inline constexpr size_t kMaxDistinctNodes = 1'000'000;
inline constexpr size_t kMaxDistinctShapes = 1'000'000;
inline constexpr size_t kMaxDistinctThreads = 1'000'000;
inline constexpr size_t kMaxDistinctBytes = size_t{256} << 20;
inline constexpr size_t kMaxEventKinds = 3 * kMaxDistinctNodes;

}  // namespace ortprof
