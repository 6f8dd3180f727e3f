#include "ortprof/import/run_index.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "ortprof/base/interner.hpp"

namespace ortprof {

RunIndex::RunIndex(const Events& events, size_t threads, std::vector<int64_t> lost_times,
                   int64_t trusted_until)
    : is_caller_(threads), lost_times_(std::move(lost_times)) {
  std::ranges::sort(lost_times_);
  std::vector<char> saw_node(threads);
  std::vector<uint32_t> first_node(threads, kNone);
  for (const Event& event : events) {
    if (event.kind == EventKind::kNode) {
      ++node_events;
      saw_node[event.thread] = 1;
      if (first_node[event.thread] == kNone) first_node[event.thread] = event.label;
    }
    if (event.kind != EventKind::kRun) continue;
    is_caller_[event.thread] = true;
    const bool has_nodes = std::exchange(saw_node[event.thread], 0) != 0;
    const auto lost = std::ranges::lower_bound(lost_times_, int64_t{event.start_us});
    if (event.end_us() > trusted_until || (lost != lost_times_.end() && *lost <= event.end_us())) {
      run_of_event_.push_back(kNone);
      ++dropped;
      continue;
    }
    run_of_event_.push_back(static_cast<uint32_t>(runs.size()));
    has_own_nodes_.push_back(has_nodes);
    const auto duration = static_cast<double>(event.duration_us);
    runs.push_back({.start_us = static_cast<double>(event.start_us), .duration_us = duration});
  }
  find_pool_threads(first_node);
  if (std::ranges::is_sorted(runs, {}, &Run::start_us)) return;

  std::vector<uint32_t> order(runs.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](uint32_t run) { return runs[run].start_us; });
  std::vector<uint32_t> place(runs.size());
  const std::vector<bool> had_own_nodes = has_own_nodes_;
  for (uint32_t run = 0; run < order.size(); ++run) {
    place[order[run]] = run;
    has_own_nodes_[run] = had_own_nodes[order[run]];
  }
  for (uint32_t& run : run_of_event_) run = run == kNone ? kNone : place[run];
  std::ranges::stable_sort(runs, {}, &Run::start_us);
}

/// A caller whose first run never ended has no run either, but it starts with the node that all callers start
/// with.
void RunIndex::find_pool_threads(const std::vector<uint32_t>& first_node) {
  HashSet<uint32_t> callers_start_with;
  for (size_t thread = 0; thread < first_node.size(); ++thread) {
    if (is_caller_[thread]) callers_start_with.insert(first_node[thread]);
  }
  for (size_t thread = 0; thread < first_node.size(); ++thread) {
    if (first_node[thread] == kNone) continue;
    if (callers_start_with.contains(first_node[thread])) is_caller_[thread] = true;
    has_pool_threads |= !is_caller_[thread];
  }
}

uint32_t RunIndex::pop_last_event() {
  const uint32_t run = run_of_event_.back();
  run_of_event_.pop_back();
  return run;
}

uint32_t RunIndex::started_by(int64_t time_us) const {
  const auto after = std::ranges::upper_bound(runs, static_cast<double>(time_us), {}, &Run::start_us);
  return after == runs.begin() ? kNone : static_cast<uint32_t>(after - runs.begin() - 1);
}

uint32_t RunIndex::adopt(const Event& node, bool file_is_cut) {
  if (is_caller_[node.thread]) return kNone;
  constexpr uint32_t kMostRunsAtOnce = 256;
  const uint32_t latest = started_by(node.start_us);
  uint32_t owner = kNone;
  for (uint32_t run = latest; run != kNone && latest - run < kMostRunsAtOnce; --run) {
    if (runs[run].start_us + runs[run].duration_us + 1 < static_cast<double>(node.end_us())) {
      if (owner != kNone) break;
      continue;
    }
    // Beside a run that has nodes of its own, this is more likely another caller's unfinished run.
    if (file_is_cut && has_own_nodes_[run]) continue;
    if (owner != kNone) {
      adopted_by_guess = true;
      break;
    }
    owner = run;
  }
  adopted_any |= owner != kNone;
  return owner;
}

}  // namespace ortprof
