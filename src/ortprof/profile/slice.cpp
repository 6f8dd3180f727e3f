#include "ortprof/profile/slice.hpp"

#include <algorithm>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/profile/run_shapes.hpp"

namespace ortprof {
namespace {

/// Copies each item of a list when it is first asked for, and gives its new index.
template <typename Item>
class Picker {
 public:
  Picker(const std::vector<Item>& from, std::vector<Item>& to) : from_(from), to_(to) {}

  uint32_t operator()(uint32_t id) {
    if (id == kNone) return kNone;
    const auto [entry, is_new] = ids_.try_emplace(id, to_.size());
    if (is_new) to_.push_back(from_[id]);
    return entry->second;
  }
  uint32_t if_picked(uint32_t id) const { return ids_.contains(id) ? ids_.at(id) : kNone; }

 private:
  const std::vector<Item>& from_;
  std::vector<Item>& to_;
  HashMap<uint32_t, uint32_t> ids_;
};

}  // namespace

ProfileSlicer::ProfileSlicer(const Profile& whole) : whole_(whole) {
  for (const Work& work : whole.work) work_.emplace(std::pair(work.node, work.shapes), &work);
}

Profile ProfileSlicer::slice(std::span<const uint32_t> runs) const {
  Profile part;
  Picker sessions(whole_.sessions, part.sessions);
  Picker sources(whole_.sources, part.sources);
  Picker samples(whole_.samples, part.samples);
  Picker nodes(whole_.nodes, part.nodes);
  Picker shapes(whole_.shapes, part.shapes);
  Picker kernels(whole_.kernels, part.kernels);
  HashSet<const Work*> has_work;
  for (const uint32_t old : runs) {
    const auto number = static_cast<uint32_t>(part.runs.size());
    Run& run = part.runs.emplace_back(whole_.runs[old]);
    run.source = sources(run.source);
    run.sample = samples(run.sample);
    const std::span<const Call> calls = calls_of(whole_, old);
    const auto index_of = [&](const Call* call) { return static_cast<uint32_t>(call - whole_.calls.data()); };
    auto wait = std::ranges::lower_bound(whole_.waits, index_of(calls.data()), {}, &Wait::call);
    for (const Call& call : calls) {
      if (wait != whole_.waits.end() && wait->call == index_of(&call))
        part.waits.push_back({static_cast<uint32_t>(part.calls.size()), wait++->us});
      const Call& added =
          part.calls.emplace_back(number, nodes(call.node), shapes(call.shapes), call.self_us);
      const auto work = work_.find({call.node, call.shapes});
      if (work != work_.end() && has_work.insert(work->second).second)
        part.work.push_back({added.node, added.shapes, work->second->flops, work->second->bytes});
    }
    for (const DeviceCall& call : std::ranges::equal_range(whole_.device_calls, old, {}, &DeviceCall::run))
      part.device_calls.push_back(
          {number, nodes(call.node), shapes(call.shapes), kernels(call.kernel), call.device_us});
    const auto timeline = std::ranges::find(whole_.timelines, old, &Timeline::run);
    if (timeline == whole_.timelines.end()) continue;
    for (Span& span : part.timelines.emplace_back(number, timeline->spans).spans)
      std::tie(span.node, span.kernel) = std::pair(nodes(span.node), kernels(span.kernel));
  }
  for (Source& source : part.sources) source.session = sessions(source.session);
  // Picking a parent may add to the list.
  for (size_t id = 0; id < part.nodes.size(); ++id) {  // NOLINT(modernize-loop-convert)
    const uint32_t parent = nodes(part.nodes[id].parent);
    Node& node = part.nodes[id];
    node.parent = parent;
    node.session = sessions(node.session);
    for (uint32_t& producer : node.origin.producers) producer = nodes.if_picked(producer);
    std::erase(node.origin.producers, kNone);
    for (Lifetime& lifetime : node.origin.lifetimes)
      lifetime.last_reader = lifetime.last_reader == kNone ? kNone : nodes.if_picked(lifetime.last_reader);
  }
  for (Session& session : part.sessions) {
    for (Arena& arena : session.arenas) {
      for (Arena::Raise& raise : arena.raises) raise.node = nodes.if_picked(raise.node);
      std::erase_if(arena.raises, [](const Arena::Raise& raise) { return raise.node == kNone; });
    }
  }
  return part;
}

Profile select_session(Profile profile, const std::string& name) {
  if (name.empty()) return profile;
  std::vector<std::string> names;
  for (const Session& session : profile.sessions) names.push_back(session.name);
  const auto chosen = static_cast<size_t>(std::ranges::find(names, name) - names.begin());
  if (chosen == names.size())
    fail("--session: {} has no session named {}. {}", profile.name(), name, suggest(name, names));
  if (names.size() == 1) return profile;
  Profile part = keep_runs(profile, [&](const Run& run) { return profile.session_of(run) == chosen; });
  if (part.runs.empty()) fail("--session: {} never ran.", name);
  part.overrides = profile.overrides;
  std::erase_if(part.notes, [](const Note& note) { return note.code == NoteCode::kDifferentModels; });
  return part;
}

}  // namespace ortprof
