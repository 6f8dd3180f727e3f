#include "ortprof/profile/merge.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ortprof/base/fail.hpp"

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

template <typename Calls>
void move_calls(Calls& from, Calls& to, const auto& renumber) {
  std::ranges::for_each(from, renumber);
  if (to.empty()) {
    to = std::move(from);
  } else {
    to.insert(to.end(), from.begin(), from.end());
  }
}

Note different_models() {
  return {"different-models",
          "These files come from different models or settings. Each figure is a mean over the runs of all of "
          "them. To compare two, use ortprof diff."};
}

bool is_main(const Node& node) { return node.parent == kNone; }

}  // namespace

void ProfileMerger::add_note(Note note) {
  if (messages_.insert(note.message).second) whole_.notes.push_back(std::move(note));
}

Renumbering ProfileMerger::add_nodes(std::vector<Node>& nodes) {
  const size_t known = whole_.nodes.size();
  const size_t known_main = main_nodes_;
  Renumbering ids(nodes.size(), kNone);
  const auto identify = [&](const auto& self, uint32_t id) -> uint32_t {
    if (id == kNone || ids[id] != kNone) return renumbered(ids, id);
    Node node = nodes[id];
    node.parent = self(self, node.parent);
    // ORT's optimiser numbers the main graph differently from session to session.
    const uint32_t index = is_main(node) && !node.name.empty() ? kNone : node.index;
    ids[id] = nodes_({node.name, node.op, node.provider, node.parent, index});
    if (ids[id] == whole_.nodes.size()) whole_.nodes.push_back(node);
    if (node.uses_pool.value_or(false)) whole_.nodes[ids[id]].uses_pool = true;
    return ids[id];
  };
  size_t main = 0;
  size_t shared = 0;
  for (uint32_t id = 0; id < nodes.size(); ++id) {
    const bool seen = identify(identify, id) < known;
    main += is_main(nodes[id]) ? 1 : 0;
    shared += is_main(nodes[id]) && seen ? 1 : 0;
  }
  for (size_t id = known; id < whole_.nodes.size(); ++id) {
    main_nodes_ += is_main(whole_.nodes[id]) ? 1 : 0;
    for (uint32_t& producer : whole_.nodes[id].origin.producers) producer = ids[producer];
  }
  // A few generated names differ between sessions of one model.
  if (known_main > 0 && main > 0 && shared * 10 < std::max(main, known_main) * 9) {
    add_note(different_models());
  }
  return ids;
}

void ProfileMerger::add_measurement(Profile& part) {
  if (parts_ == 0) {
    whole_.measurement = std::move(part.measurement);
    whole_.folded_nodes = std::move(part.folded_nodes);
    whole_.saved_as = part.saved_as;
    return;
  }
  const bool alike = whole_.measurement && part.measurement
                         ? whole_.measurement->method == part.measurement->method
                         : whole_.measurement.has_value() == part.measurement.has_value();
  if (!alike) {
    fail("{} and {} were timed in different ways, so their runs cannot be merged. Report each alone.",
         whole_.name(), part.name());
  }
  if (!whole_.measurement || !part.measurement) return;
  Measurement& all = *whole_.measurement;
  const Measurement& more = *part.measurement;
  if (all.model != more.model) add_note(different_models());
  if (all.settings != more.settings || all.inputs != more.inputs ||
      all.runtime.version != more.runtime.version) {
    add_note({"different-settings",
              "These profiles differ in settings, inputs or runtime. The first one's are shown."});
  }
  if (all.traffic != more.traffic) {
    add_note(
        {"different-traffic",
         "These profiles differ in --concurrency, --rate or --io-binding, so their latencies do not measure "
         "the same thing. Report each alone, or use ortprof diff."});
  }
  if (all.machine != more.machine)
    add_note({"different-machines",
              "These profiles were measured on different machines, or with different cores."});
  const auto counted = more.latency_us.begin() + more.warmup;
  all.latency_us.insert(all.latency_us.begin() + all.warmup, more.latency_us.begin(), counted);
  all.latency_us.insert(all.latency_us.end(), counted, more.latency_us.end());
  all.warmup += more.warmup;
  all.usage += more.usage;
  all.memory.peak_bytes = std::max(all.memory.peak_bytes, more.memory.peak_bytes);
}

void ProfileMerger::add_file(Profile part) {
  const std::string name = part.name();
  const std::string earlier = repeated_.drop_from(part);
  if (!earlier.empty())
    skip(fmt::format("{}{}: {} holds the same runs.", part.sources.empty() ? "" : "part of ", name, earlier));
  if (!part.sources.empty()) return add(std::move(part));
  std::ranges::move(part.files_read, std::back_inserter(whole_.files_read));
}

void ProfileMerger::add(Profile part) {
  std::ranges::move(part.files_read, std::back_inserter(whole_.files_read));
  add_measurement(part);
  ++parts_;
  const Renumbering nodes = add_nodes(part.nodes);
  const Renumbering shapes =
      add_distinct(part.shapes, whole_.shapes, shapes_, [](const Shapes& item) { return to_string(item); });
  const Renumbering kernels =
      add_distinct(part.kernels, whole_.kernels, kernels_, [](const Kernel& item) { return item.name; });
  const auto first_run = static_cast<uint32_t>(whole_.runs.size());
  const auto renumber = [&](auto& call) {
    call.run += first_run;
    call.node = renumbered(nodes, call.node);
    call.shapes = renumbered(shapes, call.shapes);
  };
  move_calls(part.waits, whole_.waits,
             [&](Wait& wait) { wait.call += static_cast<uint32_t>(whole_.calls.size()); });
  move_calls(part.calls, whole_.calls, renumber);
  move_calls(part.device_calls, whole_.device_calls, [&](DeviceCall& call) {
    renumber(call);
    call.kernel = kernels[call.kernel];
  });
  whole_.runs.insert(whole_.runs.end(), part.runs.begin(), part.runs.end());
  whole_.sources.insert(whole_.sources.end(), part.sources.begin(), part.sources.end());
  for (Work& work : part.work)
    whole_.work.push_back({nodes[work.node], shapes[work.shapes], work.flops, work.bytes});
  for (Note& note : part.notes) add_note(std::move(note));
  whole_.pool_threads = std::max(whole_.pool_threads, part.pool_threads);

  constexpr size_t kEnoughTimelines = 6;
  for (Timeline& timeline : part.timelines) {
    if (whole_.timelines.size() == kEnoughTimelines) break;
    timeline.run += first_run;
    for (Span& span : timeline.spans) {
      span.node = renumbered(nodes, span.node);
      span.kernel = renumbered(kernels, span.kernel);
    }
    whole_.timelines.push_back(std::move(timeline));
  }
  for (Arena& arena : part.arenas) {
    for (Arena::Raise& raise : arena.raises) raise.node = nodes[raise.node];
    const auto known = std::ranges::find(whole_.arenas, arena.provider, &Arena::provider);
    if (known == whole_.arenas.end()) {
      whole_.arenas.push_back(std::move(arena));
    } else if (arena.peak_bytes > known->peak_bytes) {
      *known = std::move(arena);
    }
  }
}

Profile ProfileMerger::finish() && {
  if (parts_ == 0 && !skipped_.empty())
    fail("no file in the folder is a trace with a run. {}", skipped_.front());
  for (const std::string& reason : skipped_) whole_.notes.push_back({"skipped-file", "Skipped " + reason});
  return std::move(whole_);
}

}  // namespace ortprof
