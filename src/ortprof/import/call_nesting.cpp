// ORT writes children before parents, so a walk from the end meets each parent first.
#include "ortprof/import/call_nesting.hpp"

#include <algorithm>
#include <tuple>

#include "ortprof/base/fail.hpp"
#include "ortprof/import/limits.hpp"
#include "ortprof/import/node_naming.hpp"
#include "ortprof/profile/validate.hpp"

namespace ortprof {
namespace {

/// A span that may hold the events still to come.
struct OpenSpan {
  int64_t start_us;
  int64_t self_us;
  Call* call;  ///< null for an executor
  uint32_t run;

  bool holds(const Event& event) const {
    if (event.start_us != start_us) return event.start_us > start_us;
    // A node of no length at a node's start is the one before it, unless an executor says otherwise.
    return call == nullptr || event.kind == EventKind::kExecutor || event.duration_us > 0;
  }
};

struct ThreadState {
  std::vector<OpenSpan> open;
  int64_t run_start_us = INT64_MAX;
  uint32_t run = kNone;
  int64_t in_nodes_us = 0;  ///< of that run, so far
  bool dropping = false;
};

/// A stretch of a run in which some thread was in a node.
struct Busy {
  uint32_t run;
  float start_us;
  float end_us;
};

class Walk {
 public:
  Walk(Dictionary& dictionary, RunIndex& runs, DeviceLinks& devices, bool file_is_cut, Profile& profile)
      : dictionary_(dictionary),
        runs_(runs),
        devices_(devices),
        file_is_cut_(file_is_cut),
        profile_(profile),
        threads_(dictionary.threads.size()),
        last_parent_(dictionary.labels.size(), kNone),
        lanes_(profile.timelines.size()),
        has_timeline_(runs.runs.size()) {
    for (const Timeline& timeline : profile.timelines) has_timeline_[timeline.run] = 1;
    result_.node_of_label.assign(dictionary.labels.size(), kNone);
    profile.calls.reserve(runs.node_events);  // so a pointer to a call stays valid
    for (Run& run : runs.runs) run.outside_us = static_cast<float>(run.duration_us);
  }

  void visit(const Event& event) {
    ThreadState& thread = threads_[event.thread];
    while (!thread.open.empty() && (event.kind == EventKind::kRun || !thread.open.back().holds(event)))
      thread.open.pop_back();
    if (event.kind == EventKind::kNode) {
      visit_node(event, thread);
    } else if (event.kind == EventKind::kRun) {
      leave_run(thread);
      thread.run = runs_.pop_last_event();
      thread.run_start_us = event.start_us;
      thread.dropping = false;
    } else {
      open(thread, {event.start_us, 0, nullptr, kNone});
    }
  }

  Nesting finish() {
    for (ThreadState& thread : threads_) leave_run(thread);
    subtract_pool_threads();
    std::ranges::reverse(profile_.calls);
    renumber();
    // The pool threads of one unfinished run each saw it.
    if (runs_.adopted_any) result_.unfinished_runs = std::min(result_.unfinished_runs, 1U);
    return std::move(result_);
  }

 private:
  void leave_run(ThreadState& thread) {
    if (thread.in_nodes_us == 0) return;
    Run& run = runs_.runs[thread.run];
    run.outside_us =
        static_cast<float>(run.duration_us - static_cast<double>(std::exchange(thread.in_nodes_us, 0)));
  }

  static void open(ThreadState& thread, const OpenSpan& span) {
    if (thread.open.size() > 2 * kMaxNodeDepth) refuse_depth();
    thread.open.push_back(span);
  }

  [[noreturn]] static void refuse_depth() {
    fail("its nodes nest more than {} deep, which is ortprof's limit", kMaxNodeDepth);
  }

  void visit_node(const Event& event, ThreadState& thread) {
    OpenSpan* parent = nullptr;
    uint32_t depth = 0;
    for (OpenSpan& span : thread.open) {
      if (span.call == nullptr) continue;
      parent = &span;
      if (++depth > kMaxNodeDepth) refuse_depth();
    }
    const bool in_own_run = event.start_us >= thread.run_start_us;
    const uint32_t run = parent != nullptr ? parent->run
                         : in_own_run      ? thread.run
                                           : runs_.adopt(event, file_is_cut_);
    devices_.add_call(event, run == kNone ? kNone : static_cast<uint32_t>(profile_.calls.size()));
    if (run == kNone) {
      if (!in_own_run && !std::exchange(thread.dropping, true)) ++result_.unfinished_runs;
      return;
    }
    const uint32_t node = identify(event.label, parent != nullptr ? parent->call->node : kNone);
    pool_use_[node] = std::max(pool_use_[node], PoolUse{event.pool});
    const auto duration = static_cast<float>(event.duration_us);
    if (parent != nullptr) {
      parent->self_us -= event.duration_us;
      parent->call->self_us = static_cast<float>(std::max<int64_t>(parent->self_us, 0));
    } else if (!runs_.has_pool_threads) {
      thread.in_nodes_us += event.duration_us;
    } else {
      const auto offset = static_cast<float>(offset_in(run, event));
      busy_.push_back({run, offset, offset + duration});
    }
    Call& call = profile_.calls.emplace_back(Call{run, node, static_cast<uint32_t>(event.shapes), duration});
    open(thread, {event.start_us, event.duration_us, &call, run});
    if (has_timeline_[run] != 0) add_span(event, call, depth);
  }

  double offset_in(uint32_t run, const Event& event) const {
    return static_cast<double>(event.start_us) - runs_.runs[run].start_us;
  }

  [[gnu::noinline]] void add_span(const Event& event, const Call& call, uint32_t depth) {
    const auto timeline = std::ranges::find(profile_.timelines, call.run, &Timeline::run);
    if (timeline->spans.size() >= kMaxTimelineSpans) return;
    Interner<uint64_t>& lanes = lanes_[static_cast<size_t>(timeline - profile_.timelines.begin())];
    timeline->spans.push_back({call.node, kNone, lanes(event.thread), depth, offset_in(call.run, event),
                               static_cast<double>(event.duration_us), event.bytes_in_use()});
  }

  uint32_t identify(uint32_t label, uint32_t parent) {
    const uint32_t node = result_.node_of_label[label];
    return node != kNone && last_parent_[label] == parent ? node : identify_anew(label, parent);
  }

  [[gnu::noinline]] uint32_t identify_anew(uint32_t label, uint32_t parent) {
    uint32_t& node = result_.node_of_label[label];
    const Label& text = dictionary_.labels[label];
    node = node_ids_({text.name, text.op, text.provider, text.index, parent});
    last_parent_[label] = parent;
    if (node == found_.size()) {
      if (node == kMaxDistinctNodes) refuse_distinct(kMaxDistinctNodes, "nodes");
      found_.emplace_back(label, parent);
      pool_use_.push_back(PoolUse::kUnknown);
    }
    return node;
  }

  /// Nodes on pool threads can overlap, so their union counts.
  void subtract_pool_threads() {
    std::ranges::sort(busy_, {}, [](const Busy& busy) { return std::pair(busy.run, busy.start_us); });
    Busy covered{kNone, 0, 0};
    for (const Busy& busy : busy_) {
      if (busy.run != covered.run) covered = {busy.run, 0, 0};
      runs_.runs[busy.run].outside_us -=
          std::max(0.0F, busy.end_us - std::max(busy.start_us, covered.end_us));
      covered.end_us = std::max(covered.end_us, busy.end_us);
    }
    for (Run& run : runs_.runs) run.outside_us = std::max(run.outside_us, 0.0F);
  }

  /// Numbers nodes and shapes by their first call, whichever thread of the reader met them first.
  void renumber() {
    std::vector<uint32_t> nodes(found_.size(), kNone);
    std::vector<uint32_t> shapes(dictionary_.shapes.size(), kNone);
    profile_.nodes.reserve(found_.size());
    for (Call& call : profile_.calls) {
      if (nodes[call.node] == kNone) {
        nodes[call.node] = static_cast<uint32_t>(profile_.nodes.size());
        Node& node =
            profile_.nodes.emplace_back(node_from_label(dictionary_.labels[found_[call.node].first]));
        node.parent = found_[call.node].second;
        if (pool_use_[call.node] != PoolUse::kUnknown)
          node.uses_pool = pool_use_[call.node] == PoolUse::kUsed;
      }
      if (shapes[call.shapes] == kNone) {
        shapes[call.shapes] = static_cast<uint32_t>(profile_.shapes.size());
        profile_.shapes.push_back(std::move(dictionary_.shapes[call.shapes]));
      }
      call.node = nodes[call.node];
      call.shapes = shapes[call.shapes];
    }
    const auto update = [&](uint32_t& node) { node = node == kNone ? kNone : nodes[node]; };
    for (Node& node : profile_.nodes) update(node.parent);
    for (uint32_t& node : result_.node_of_label) update(node);
    for (Timeline& timeline : profile_.timelines) {
      std::ranges::reverse(timeline.spans);
      for (Span& span : timeline.spans) update(span.node);
    }
  }

  Dictionary& dictionary_;
  RunIndex& runs_;
  DeviceLinks& devices_;
  bool file_is_cut_;
  Profile& profile_;
  Nesting result_;
  std::vector<ThreadState> threads_;
  Interner<std::tuple<std::string_view, std::string_view, std::string_view, uint32_t, uint32_t>> node_ids_;
  std::vector<std::pair<uint32_t, uint32_t>> found_;  ///< each node's label and parent
  std::vector<PoolUse> pool_use_;
  std::vector<uint32_t> last_parent_;
  std::vector<Interner<uint64_t>> lanes_;
  std::vector<char> has_timeline_;
  LongList<Busy> busy_;
};

}  // namespace

Nesting nest_calls(Events& events, Dictionary& dictionary, RunIndex& runs, DeviceLinks& devices,
                   bool file_is_cut, Profile& profile) {
  Walk walk(dictionary, runs, devices, file_is_cut, profile);
  for (; !events.empty(); events.pop_back()) walk.visit(events.back());
  return walk.finish();
}

}  // namespace ortprof
