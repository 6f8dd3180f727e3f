#include "ortprof/profile/validate.hpp"

#include <algorithm>
#include <cmath>

#include "ortprof/base/fail.hpp"

namespace ortprof {
namespace {

void require(bool holds, std::string_view part) {
  if (!holds) fail("its {} do not fit the rest", part);
}

bool in(uint32_t id, const auto& list) { return id < list.size(); }
bool in_or_none(uint32_t id, const auto& list) { return id == kNone || in(id, list); }

void validate_nodes(const std::vector<Node>& nodes) {
  for (const Node& node : nodes) {
    size_t depth = 0;
    for (uint32_t parent = node.parent; parent != kNone; parent = nodes[parent].parent) {
      require(in(parent, nodes) && ++depth <= kMaxNodeDepth, "parents");
    }
    for (const uint32_t producer : node.origin.producers) require(in(producer, nodes), "nodes");
    for (const Lifetime& lifetime : node.origin.lifetimes)
      require(lifetime.last_reader == kNone || in(lifetime.last_reader, nodes), "nodes");
  }
}

void validate_runs(const Profile& profile) {
  require(!profile.sources.empty() || (profile.program && profile.sessions.empty()), "sources");
  for (const Source& source : profile.sources) require(in(source.session, profile.sessions), "sources");
  for (const Run& run : profile.runs) {
    require(run.role <= RunRole::kSkipped && run.instrument <= Instrument::kOrt &&
                run.phase <= Phase::kDecode && in(run.source, profile.sources) &&
                in_or_none(run.sample, profile.samples) &&
                std::isfinite(run.start_us + run.duration_us + run.outside_us + run.weight + run.work) &&
                run.weight >= 0,
            "runs");
  }
}

void validate_sessions(const Profile& profile) {
  if (profile.program) {
    require(!profile.program->runs.empty(), "runs of the program");
    for (const Activity& each : profile.program->timeline)
      require(in(each.session, profile.sessions) && each.thread < kMaxTimelineSpans, "timelines");
  }
  require(std::ranges::all_of(
              profile.samples,
              [&](const Sample& sample) { return sample.step.has_value() == profile.has_steps(); }),
          "samples");
  for (const Node& node : profile.nodes) require(in(node.session, profile.sessions), "nodes");
  for (const Session& session : profile.sessions) {
    for (const Arena& arena : session.arenas) {
      for (const Arena::Raise& raise : arena.raises) require(in(raise.node, profile.nodes), "memory figures");
    }
  }
}

}  // namespace

void validate(const Profile& profile) {
  const std::vector<Node>& nodes = profile.nodes;
  validate_nodes(nodes);
  validate_runs(profile);
  validate_sessions(profile);
  require(std::ranges::is_sorted(profile.calls, {}, &Call::run), "calls");
  for (const Call& call : profile.calls) {
    require(in(call.run, profile.runs) && in(call.node, nodes) && in(call.shapes, profile.shapes) &&
                std::isfinite(call.self_us),
            "calls");
  }
  require(std::ranges::adjacent_find(profile.waits, std::greater_equal(), &Wait::call) == profile.waits.end(),
          "waits");
  for (const Wait& wait : profile.waits)
    require(in(wait.call, profile.calls) && wait.us <= profile.calls[wait.call].self_us, "waits");
  require(std::ranges::is_sorted(profile.device_calls, {}, &DeviceCall::run), "device calls");
  for (const DeviceCall& call : profile.device_calls) {
    require(in(call.run, profile.runs) && in(call.kernel, profile.kernels) && std::isfinite(call.device_us) &&
                (call.node == kNone ? call.shapes == kNone
                                    : in(call.node, nodes) && in(call.shapes, profile.shapes)),
            "device calls");
  }
  for (const Timeline& timeline : profile.timelines) {
    require(in(timeline.run, profile.runs), "timelines");
    for (const Span& span : timeline.spans) {
      require(in_or_none(span.node, nodes) && in_or_none(span.kernel, profile.kernels) &&
                  (span.node != kNone || span.kernel != kNone) && span.depth <= kMaxNodeDepth &&
                  span.lane < kMaxTimelineSpans,
              "timelines");
    }
  }
  for (const Work& work : profile.work)
    require(in(work.node, nodes) && in(work.shapes, profile.shapes), "costs");
}

}  // namespace ortprof
