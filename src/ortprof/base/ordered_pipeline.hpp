#pragma once

#include <cstddef>
#include <functional>

namespace ortprof {

/// Makes items 0, 1, 2, ... on several threads, and consumes them in order on the calling thread.
struct OrderedPipeline {
  size_t threads = 1;
  /// Items in flight. Item `i` may use the storage at `i % window`.
  size_t window = 2;
  /// Called for one item at a time, in order. False when there are no more.
  std::function<bool(size_t item)> begin;
  /// Called for several items at once. `thread` is below `threads`.
  std::function<void(size_t item, size_t thread)> make;
  std::function<void(size_t item)> consume;

  /// Rethrows the failure of the earliest item that had one.
  void run() const;
};

}  // namespace ortprof
