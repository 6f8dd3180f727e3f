#include "ortprof/profile/merge.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "ortprof/base/fail.hpp"
#include "ortprof/profile/phases.hpp"
#include "ortprof/profile/tensor_shape.hpp"
#include "ortprof/profile/weights.hpp"

namespace ortprof {
namespace {

using Renumbering = std::vector<uint32_t>;

uint32_t renumbered(const Renumbering& ids, uint32_t id) { return id == kNone ? kNone : ids[id]; }

template <typename Item>
Renumbering add_distinct(std::vector<Item>& items, std::vector<Item>& known, Interner<std::string>& ids,
                         const auto& key) {
  Renumbering result;
  for (Item& item : items) {
    result.push_back(ids(key(item)));
    if (result.back() == known.size()) known.push_back(std::move(item));
  }
  return result;
}

template <typename Items>
void move_all(Items& from, Items& to, const auto& renumber) {
  std::ranges::for_each(from, renumber);
  if (to.empty()) {
    to = std::move(from);
  } else {
    std::ranges::move(from, std::back_inserter(to));
  }
}

std::string identity_of(const Sample& sample) {
  std::string text = sample.name;
  for (const Dims& shape : sample.shapes) text += '\0' + to_string(shape);
  return text;
}

bool is_main(const Node& node) { return node.parent == kNone; }

void add_statistics(Session& more, Session& session, const Renumbering& nodes) {
  session.pool_threads = std::max(session.pool_threads, more.pool_threads);
  for (Arena& arena : more.arenas) {
    for (Arena::Raise& raise : arena.raises) raise.node = nodes[raise.node];
    const auto known = std::ranges::find(session.arenas, arena.provider, &Arena::provider);
    if (known == session.arenas.end()) {
      session.arenas.push_back(std::move(arena));
    } else if (arena.peak_bytes > known->peak_bytes) {
      *known = std::move(arena);
    }
  }
}

}  // namespace

void ProfileMerger::add_note(Note note) {
  if (messages_.insert(note.message).second) whole_.profile.notes.push_back(std::move(note));
}

uint32_t ProfileMerger::find_measured(const Session& session) {
  const std::vector<Session>& known = whole_.profile.sessions;
  std::optional<Note> difference;
  for (uint32_t id = 0; id < known.size(); ++id) {
    const Session& other = known[id];
    // Format version 1 knows a model only by its path.
    if (other.model_hash != session.model_hash ||
        (session.model_hash.empty() && other.model != session.model))
      continue;
    if (other.traffic != session.traffic) {
      difference = {
          NoteCode::kDifferentTraffic,
          "These profiles differ in concurrency, rate or IO binding, so each is a session of its own."};
    } else if (other.machine != session.machine) {
      difference = {NoteCode::kDifferentMachines,
                    "These profiles come from different machines or cores, so each is a session of its own."};
    } else if (other.settings != session.settings || other.inputs != session.inputs ||
               other.runtime.version != session.runtime.version) {
      difference = {NoteCode::kDifferentSettings,
                    "These profiles differ in settings, inputs or runtime, so each is a session of its own."};
    } else {
      return id;
    }
  }
  if (difference) add_note(std::move(*difference));
  return kNone;
}

/// A trace does not name its model, so its nodes stand for that. A few generated names differ between
/// sessions.
uint32_t ProfileMerger::find_traced(const Profile& part, uint32_t session) {
  HashMap<uint32_t, size_t> shared;
  size_t main = 0;
  for (const Node& node : part.nodes) {
    if (node.session != session || !is_main(node)) continue;
    ++main;
    const auto holders = sessions_with_node_.find({node.name, node.op, node.provider});
    if (holders == sessions_with_node_.end()) continue;
    for (const uint32_t holder : holders->second) ++shared[holder];
  }
  if (main == 0) return 0;  // as when a captured graph is replayed
  for (const auto& [known, count] : shared) {
    if (count * 10 >= std::max(main, main_nodes_[known]) * 9) return known;
  }
  return main_nodes_.front() == 0 ? 0 : kNone;
}

Renumbering ProfileMerger::add_sessions(const Profile& part, bool may_join) {
  std::vector<Session>& known = whole_.profile.sessions;
  may_join &= !known.empty();
  Renumbering ids;
  for (const Session& session : part.sessions) {
    const auto own = static_cast<uint32_t>(ids.size());
    ids.push_back(!may_join               ? kNone
                  : session.model.empty() ? find_traced(part, own)
                                          : find_measured(session));
    if (ids.back() != kNone) continue;
    ids.back() = static_cast<uint32_t>(known.size());
    known.push_back(session);
    known.back().arenas.clear();
    main_nodes_.push_back(0);
    if (const size_t uses = ++session_names_[session.name]; uses > 1)
      known.back().name += fmt::format("#{}", uses);
  }
  return ids;
}

Renumbering ProfileMerger::add_nodes(std::vector<Node>& nodes, const Renumbering& sessions) {
  std::vector<Node>& known = whole_.profile.nodes;
  const size_t known_before = known.size();
  Renumbering ids(nodes.size(), kNone);
  const auto identify = [&](const auto& self, uint32_t id) -> uint32_t {
    if (id == kNone || ids[id] != kNone) return renumbered(ids, id);
    Node& node = nodes[id];
    const uint32_t parent = self(self, node.parent);
    // ORT's optimiser numbers the main graph differently from session to session.
    const uint32_t index = is_main(node) && !node.name.empty() ? kNone : node.index;
    ids[id] = nodes_({sessions[node.session], node.name, node.op, node.provider, parent, index});
    const bool uses_pool = node.uses_pool.value_or(false);
    if (ids[id] == known.size()) {
      std::tie(node.parent, node.session) = std::pair(parent, sessions[node.session]);
      known.push_back(std::move(node));
    }
    if (uses_pool) known[ids[id]].uses_pool = true;
    return ids[id];
  };
  for (uint32_t id = 0; id < nodes.size(); ++id) identify(identify, id);
  const std::vector<size_t> main_before = main_nodes_;
  for (Node& node : std::span(known).subspan(known_before)) {
    for (uint32_t& producer : node.origin.producers) producer = ids[producer];
    for (Lifetime& lifetime : node.origin.lifetimes)
      lifetime.last_reader = lifetime.last_reader == kNone ? kNone : ids[lifetime.last_reader];
    // The first trace of a session stands for it, so that generated names do not pile up.
    if (!is_main(node) || main_before[node.session] > 0) continue;
    ++main_nodes_[node.session];
    std::vector<uint32_t>& holders = sessions_with_node_[{node.name, node.op, node.provider}];
    if (holders.empty() || holders.back() != node.session) holders.push_back(node.session);
  }
  return ids;
}

/// Call this after the part's runs were added.
void ProfileMerger::add_timelines(Profile& part, const Renumbering& nodes, const Renumbering& kernels) {
  Profile& whole = whole_.profile;
  constexpr ptrdiff_t kMostOfOneSession = 6;
  constexpr size_t kMost = 60;
  const auto session_of = [&](const Timeline& timeline) {
    return whole.session_of(whole.runs[timeline.run]);
  };
  for (Timeline& timeline : part.timelines) {
    if (whole.timelines.size() == kMost ||
        std::ranges::count(whole.timelines, session_of(timeline), session_of) >= kMostOfOneSession)
      continue;
    for (Span& span : timeline.spans) {
      span.node = renumbered(nodes, span.node);
      span.kernel = renumbered(kernels, span.kernel);
    }
    whole.timelines.push_back(std::move(timeline));
  }
}

void ProfileMerger::add_profile(Profile& part, bool may_join) {
  Profile& whole = whole_.profile;
  if (parts_++ == 0) {
    whole.saved_as = part.saved_as;
    whole.overrides = part.overrides;
  } else if (whole.latency_instrument() != part.latency_instrument() ||
             whole.is_recorded() != part.is_recorded() || whole.has_steps() != part.has_steps() ||
             (may_join && whole.node_instrument() != part.node_instrument())) {
    fail("{} and {} were timed in different ways, so their runs cannot be merged. Report each alone.",
         whole.name(), part.name());
  }
  const size_t sessions_before = whole.sessions.size();
  const Renumbering sessions = add_sessions(part, may_join);
  // Only repeats of one generation have figures in common.
  if (parts_ == 1) whole.generation = part.generation;
  if (parts_ > 1 && whole.generation &&
      !(part.generation && whole.sessions.size() == sessions_before &&
        whole.generation->is_as_long_as(*part.generation)))
    whole.generation.reset();
  if (parts_ == 1) {
    whole.program = std::move(part.program);
  } else if (whole.program && part.program) {
    std::ranges::copy(part.program->runs, std::back_inserter(whole.program->runs));
  } else {
    whole.program.reset();
  }
  const Renumbering nodes = add_nodes(part.nodes, sessions);
  const Renumbering shapes =
      add_distinct(part.shapes, whole.shapes, shapes_, [](const Shapes& item) { return to_string(item); });
  const Renumbering kernels =
      add_distinct(part.kernels, whole.kernels, kernels_, [](const Kernel& item) { return item.name; });
  const Renumbering samples = add_distinct(part.samples, whole.samples, samples_, identity_of);
  const auto first_run = static_cast<uint32_t>(whole.runs.size());
  const auto renumber = [&](auto& call) {
    call.run += first_run;
    call.node = renumbered(nodes, call.node);
    call.shapes = renumbered(shapes, call.shapes);
  };
  move_all(part.waits, whole.waits,
           [&](Wait& wait) { wait.call += static_cast<uint32_t>(whole.calls.size()); });
  move_all(part.calls, whole.calls, renumber);
  move_all(part.device_calls, whole.device_calls, [&](DeviceCall& call) {
    renumber(call);
    call.kernel = kernels[call.kernel];
  });
  move_all(part.runs, whole.runs, [&](Run& run) {
    run.source += static_cast<uint32_t>(whole.sources.size());
    run.sample = renumbered(samples, run.sample);
  });
  move_all(part.sources, whole.sources, [&](Source& source) { source.session = sessions[source.session]; });
  move_all(part.work, whole.work, [&](Work& work) {
    std::tie(work.node, work.shapes) = std::pair(nodes[work.node], shapes[work.shapes]);
  });
  for (Timeline& timeline : part.timelines) timeline.run += first_run;
  add_timelines(part, nodes, kernels);
  for (size_t at = 0; at < sessions.size(); ++at)
    add_statistics(part.sessions[at], whole.sessions[sessions[at]], nodes);
  for (Note& note : part.notes) add_note(std::move(note));
  std::ranges::move(part.files_read, std::back_inserter(whole.files_read));
}

void ProfileMerger::add(Recording part) {
  const size_t sessions_before = whole_.profile.sessions.size();

  add_profile(part.profile, true);
  if (sessions_before > 0 && whole_.profile.sessions.size() > sessions_before &&
      whole_.profile.sessions.back().model.empty())
    add_note({NoteCode::kDifferentModels,
              "These traces come from different models or settings, so each is a session of its own. To "
              "compare two, use ortprof diff."});
  part.profile = std::move(whole_.profile);
  whole_ = parts_ == 1 ? std::move(part) : Recording{std::move(part.profile)};
}

void ProfileMerger::add_session(Profile part, const std::string& name) {
  part.sessions.front().name = name;
  add_profile(part, false);
}

void ProfileMerger::add_file(Recording part) {
  const std::string name = part.profile.name();
  const std::string earlier = repeated_.drop_from(part.profile);
  const bool has_more = !part.profile.sources.empty();
  if (!earlier.empty())
    skip(fmt::format("{}{}: {} holds the same runs.", has_more ? "part of " : "", name, earlier));
  if (has_more) return add(std::move(part));
  std::ranges::move(part.profile.files_read, std::back_inserter(whole_.profile.files_read));
}

Recording ProfileMerger::finish() && {
  if (parts_ == 0 && !skipped_.empty())
    fail("no file in the folder is a trace with a run. {}", skipped_.front());
  for (const std::string& reason : skipped_)
    whole_.profile.notes.push_back({NoteCode::kSkippedFile, "Skipped " + reason});
  if (parts_ > 1) name_phases(whole_.profile);
  weigh_runs(whole_.profile);
  return std::move(whole_);
}

}  // namespace ortprof
