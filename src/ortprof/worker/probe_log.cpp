#include "ortprof/worker/probe_log.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <ranges>

#include "ortprof/graph/probes.hpp"
#include "ortprof/profile/provider.hpp"
#include "ortprof/profile/run_shapes.hpp"
#include "ortprof/stats/summary.hpp"

namespace ortprof {
namespace {

/// The probes at the end of a run have nothing between them, so each gap is one probe's cost.
double probe_cost_in_ticks(std::span<const Firing> firings) {
  std::vector<double> gaps;
  for (size_t at = firings.size() - 1; at > 0 && firings[at - 1].id == kCalibrationProbe; --at)
    gaps.push_back(static_cast<double>(firings[at].ticks - firings[at - 1].ticks));
  // Some counters step by a third of a probe's cost, which a median would round to. An interrupt must not
  // count.
  const double most = 1.5 * median(gaps);
  for (double& gap : gaps) gap = std::min(gap, most);
  return mean(gaps);
}

}  // namespace

ProbeLog::ProbeLog(const GraphIndex& graph, const Execution& execution, Profile traced,
                   const Rotation& rotation)
    : graph_(graph),
      execution_(execution),
      traced_(std::move(traced)),
      rotation_(rotation),
      profiled_(graph.nodes.size(), kNone),
      open_(graph.nodes.size()) {
  profile_.shapes = traced_.shapes;
  profile_.shapes.emplace_back();  // for a node that the traced run did not reach
  profile_.sessions = traced_.sessions;
  first_shapes_.resize(traced_.nodes.size());
  for (const Call& call : traced_.calls | std::views::reverse) first_shapes_[call.node] = call.shapes;
}

uint32_t ProbeLog::number_of(uint32_t node) {
  if (profiled_[node] != kNone) return profiled_[node];
  const uint32_t twin = execution_.profiled[node];
  const GraphIndex::Node& in_graph = graph_.nodes[node];
  Node& added = profile_.nodes.emplace_back(
      twin != kNone ? traced_.nodes[twin] : Node{in_graph.name, in_graph.op(), std::string(kCpuProvider)});
  // Two branches of an If can hold nodes that a trace cannot tell apart.
  if (in_graph.graph != 0) added.index = node;
  return profiled_[node] = static_cast<uint32_t>(profile_.nodes.size() - 1);
}

void ProbeLog::replay(const Firings& firings, double cost_us, const auto& on_call) {
  double clock_us = 0;
  double reading_us = 0;
  auto long_gap = firings.long_gaps.begin();
  for (size_t at = 0; at < firings.all.size(); ++at) {
    const int64_t id = firings.all[at].id;
    const double overhead_us = cost_us + std::exchange(reading_us, 0);
    double waited_us = 0;
    if (long_gap != firings.long_gaps.end() && long_gap->firing == at) {
      waited_us = long_gap->waited_us;
      reading_us = static_cast<double>(long_gap++->reading_ticks) * microseconds_per_tick_;
    }
    if (at == 0 || id == kStartProbe || id == kCalibrationProbe) continue;
    const double gap = std::max(0.0, between_us(firings.all[at - 1], firings.all[at]) - overhead_us);
    const uint32_t node =
        id >= 0 ? static_cast<uint32_t>(id) : graph_.graphs[static_cast<size_t>(entry_probe(id))].owner;
    ProbedCall call = open_[node].value_or(ProbedCall{node, clock_us});
    call.self_us += gap;
    call.waited_us += std::min(waited_us, gap);
    clock_us += gap;
    call.duration_us = clock_us - call.start_us;
    open_[node] = id >= 0 ? std::nullopt : std::optional(call);
    if (id >= 0) on_call(call);
  }
}

void ProbeLog::add_run(const Firings& firings, uint64_t turn, Clock::time_point start,
                       Clock::time_point end) {
  // The rate is steady, so it is measured again only while that makes it much more exact.
  if (std::has_single_bit(profile_.runs.size() + 1))
    microseconds_per_tick_ = firings.counter.microseconds_per_tick();
  const double cost_us = costs_.emplace_back(probe_cost_in_ticks(firings.all) * microseconds_per_tick_);
  const auto run = static_cast<uint32_t>(profile_.runs.size());
  const double outside_us =
      std::max(0.0, to_us(end - start) - between_us(firings.all.front(), firings.all.back()) - cost_us);
  profile_.runs.push_back({.start_us = to_us(start - origin_),
                           .duration_us = to_us(end - start),
                           .outside_us = static_cast<float>(outside_us),
                           .instrument = Instrument::kProbe,
                           .sample = rotation_.sample_at(turn)});
  const std::span<const Call> traced_calls =
      calls_of(traced_, static_cast<uint32_t>(turn % rotation_.in_turn));
  auto traced_call = traced_calls.begin();
  replay(firings, cost_us, [&](const ProbedCall& call) {
    // The same inputs give the same calls, unless a random node steers the graph.
    const uint32_t twin = execution_.profiled[call.node];
    const bool in_step = traced_call != traced_calls.end() && traced_call->node == twin;
    const uint32_t shapes = in_step         ? (traced_call++)->shapes
                            : twin != kNone ? first_shapes_[twin]
                                            : static_cast<uint32_t>(traced_.shapes.size());
    // A shorter wait is mostly left over from the short nodes before this one.
    constexpr double kLeastWaitUs = 100;
    if (call.waited_us >= kLeastWaitUs)
      profile_.waits.push_back(
          {static_cast<uint32_t>(profile_.calls.size()), static_cast<float>(call.waited_us)});
    profile_.calls.push_back({run, number_of(call.node), shapes, static_cast<float>(call.self_us)});
  });
}

void ProbeLog::keep_timeline(const Firings& firings) {
  constexpr size_t kCandidates = 15;
  if (profile_.timelines.size() == kCandidates) return;
  Timeline& timeline =
      profile_.timelines.emplace_back(Timeline{.run = static_cast<uint32_t>(profile_.runs.size() - 1)});
  replay(firings, costs_.back(), [&](const ProbedCall& call) {
    uint32_t depth = 0;
    for (uint32_t graph = graph_.nodes[call.node].graph; graph != 0;
         graph = graph_.nodes[graph_.graphs[graph].owner].graph)
      ++depth;
    if (timeline.spans.size() < kMaxTimelineSpans)
      timeline.spans.push_back({.node = profiled_[call.node],
                                .depth = depth,
                                .start_us = call.start_us,
                                .duration_us = call.duration_us});
  });
}

ProbeLog::Result ProbeLog::finish() && {
  for (uint32_t node = 0; node < profiled_.size(); ++node) {
    const uint32_t owner = graph_.graphs[graph_.nodes[node].graph].owner;
    if (profiled_[node] != kNone)
      profile_.nodes[profiled_[node]].parent = owner == kNone ? kNone : profiled_[owner];
  }
  std::vector<double> durations(profile_.runs.size());
  std::ranges::transform(profile_.runs, durations.begin(), &Run::duration_us);
  const double typical_us = median(std::move(durations));
  const auto length_of = [&](const Timeline& timeline) { return profile_.runs[timeline.run].duration_us; };
  Timeline typical = *std::ranges::min_element(profile_.timelines, {}, [&](const Timeline& timeline) {
    return std::abs(length_of(timeline) - typical_us);
  });

  // What a traced run of the same sample saw of the arena holds for this one too.
  const std::vector<Span>& traced_spans = traced_.timelines.front().spans;
  const bool is_same_sample =
      rotation_.sample_at(traced_.timelines.front().run) == profile_.runs[typical.run].sample;
  for (size_t at = 0;
       is_same_sample && traced_spans.size() == typical.spans.size() && at < traced_spans.size(); ++at)
    typical.spans[at].bytes_in_use = traced_spans[at].bytes_in_use;
  std::vector<uint32_t> renumbered(traced_.nodes.size(), kNone);
  for (size_t node = 0; node < profiled_.size(); ++node) {
    if (execution_.profiled[node] != kNone && profiled_[node] != kNone)
      renumbered[execution_.profiled[node]] = profiled_[node];
  }
  for (Arena& arena : profile_.sessions.front().arenas) {
    for (Arena::Raise& raise : arena.raises) raise.node = renumbered[raise.node];
    std::erase_if(arena.raises, [](const Arena::Raise& raise) { return raise.node == kNone; });
  }
  // The last sample of a generation is its prompt, whose run is like no other.
  std::erase_if(profile_.timelines, [&](const Timeline& timeline) {
    const uint32_t sample = profile_.runs[timeline.run].sample;
    return sample + 1 != rotation_.samples || sample == profile_.runs[typical.run].sample ||
           length_of(timeline) < 2 * typical_us;
  });
  if (!profile_.timelines.empty())
    profile_.timelines = {*std::ranges::min_element(profile_.timelines, {}, length_of)};
  profile_.timelines.insert(profile_.timelines.begin(), std::move(typical));
  return {std::move(profile_), std::move(profiled_), median(std::move(costs_))};
}

}  // namespace ortprof
