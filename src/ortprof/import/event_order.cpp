#include "ortprof/import/event_order.hpp"

#include <algorithm>
#include <vector>

#include "ortprof/profile/ort_names.hpp"

namespace ortprof {
namespace {

/// Of two events with the same span, the one with the lower rank holds the other.
enum Rank : uint8_t { kRun, kControlFlow, kExecutor, kLeaf };

Rank rank_of(const Label& label) {
  if (label.kind == EventKind::kRun) return kRun;
  if (label.kind == EventKind::kExecutor) return kExecutor;
  return is_control_flow(label.op) ? kControlFlow : kLeaf;
}

/// `inner` starts no earlier. Start and duration are truncated apart, so it may seem to start only
/// when `outer` ends.
bool holds(const Event& outer, Rank outer_rank, const Event& inner) {
  if (inner.thread != outer.thread || inner.kind == EventKind::kRun) return false;
  if (outer_rank == kRun) return inner.start_us <= outer.end_us() + 1;
  if (inner.start_us != outer.end_us()) return inner.start_us < outer.end_us();
  const bool can_hold = outer_rank == (inner.kind == EventKind::kNode ? kExecutor : kControlFlow);
  return can_hold && inner.duration_us == 0;
}

}  // namespace

void restore_ort_order(Events& events, const Dictionary& dictionary) {
  std::vector<Rank> ranks(dictionary.labels.size());
  std::ranges::transform(dictionary.labels, ranks.begin(), rank_of);
  const auto outer_first = [&](const Event& a, const Event& b) {
    if (a.thread != b.thread) return a.thread < b.thread;
    if (a.start_us != b.start_us) return a.start_us < b.start_us;
    if (a.duration_us != b.duration_us) return a.duration_us > b.duration_us;
    if (ranks[a.label] != ranks[b.label]) return ranks[a.label] < ranks[b.label];
    return dictionary.labels[a.label].index < dictionary.labels[b.label].index;
  };
  if (!std::ranges::is_sorted(events, outer_first)) std::ranges::sort(events, outer_first);

  std::vector<Event> open;
  auto closed = events.begin();
  for (const Event event : events) {
    for (; !open.empty() && !holds(open.back(), ranks[open.back().label], event); open.pop_back())
      *closed++ = open.back();
    open.push_back(event);
  }
  std::ranges::reverse_copy(open, closed);
}

}  // namespace ortprof
