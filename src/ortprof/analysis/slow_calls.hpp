#pragma once

#include <cstdint>
#include <vector>

#include "ortprof/profile/profile.hpp"

namespace ortprof {

/// What counted runs spent far above the usual. One pause lands on whichever node was running, so it says
/// nothing of that node. docs/measurement.md gives the rule.
struct SlowCalls {
  struct Excess {
    uint32_t index;  ///< of a call or a run
    float us;        ///< above the usual time
  };
  std::vector<Excess> calls;    ///< in the profile's order
  std::vector<Excess> outside;  ///< of the runs' time outside nodes
};

SlowCalls find_slow_calls(const Profile& profile);

/// Walks through the slow calls in step with a pass over all calls.
class ExcessCursor {
 public:
  explicit ExcessCursor(const SlowCalls& slow) : next_(slow.calls.begin()), end_(slow.calls.end()) {}
  /// 0 unless the call is slow. Indices must rise.
  float at(size_t index) {
    while (next_ != end_ && next_->index < index) ++next_;
    return next_ != end_ && next_->index == index ? next_->us : 0;
  }

 private:
  std::vector<SlowCalls::Excess>::const_iterator next_, end_;
};

/// The slow calls of one node.
struct SlowNode {
  uint32_t node = kNone;
  size_t calls = 0;
  double excess_us = 0;        ///< in all counted runs together
  double longest_us = 0;       ///< the largest excess of one call
  std::vector<uint32_t> runs;  ///< where they fell, that of the longest first
};

/// The most time first.
std::vector<SlowNode> slow_calls_by_node(const Profile& profile, const SlowCalls& slow);

}  // namespace ortprof
