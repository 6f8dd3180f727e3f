#include "ortprof/import/arena_history.hpp"

#include <algorithm>

namespace ortprof {

void ArenaHistory::add(const ArenaMark& mark) {
  if (mark.peak_bytes == 0) return;  // a provider that keeps no statistics
  ArenaMark& first =
      first_seen_.try_emplace({mark.provider, mark.peak_bytes, mark.held_bytes}, mark).first->second;
  if (mark.time_us < first.time_us) first = mark;
}

std::vector<Arena> ArenaHistory::summarize(const Dictionary& dictionary,
                                           std::span<const uint32_t> node_of_label,
                                           const Profile& profile) const {
  std::map<std::string, std::vector<ArenaMark>> by_provider;
  for (const auto& [state, mark] : first_seen_)
    by_provider[dictionary.labels[mark.label].provider].push_back(mark);
  const Timeline& last_run = *std::ranges::max_element(profile.timelines, {}, &Timeline::run);

  std::vector<Arena> arenas;
  for (auto& [provider, marks] : by_provider) {
    std::ranges::stable_sort(marks, {}, &ArenaMark::time_us);
    Arena& arena = arenas.emplace_back(Arena{.provider = provider, .held_bytes = marks.back().held_bytes});
    // The weights were there before the first node.
    arena.peak_bytes = std::max<int64_t>(0, marks.front().peak_bytes - marks.front().bytes_added);
    std::map<uint32_t, int64_t> raises;
    for (const ArenaMark& mark : marks) {
      if (mark.peak_bytes <= arena.peak_bytes) continue;
      if (const uint32_t node = node_of_label[mark.label]; node != kNone)
        raises[node] += mark.peak_bytes - arena.peak_bytes;
      arena.peak_bytes = mark.peak_bytes;
    }
    for (const auto& [node, bytes] : raises) arena.raises.push_back({node, bytes});
    std::ranges::stable_sort(arena.raises, std::greater(), &Arena::Raise::bytes);
    for (const Span& span : last_run.spans) {
      if (span.kernel != kNone || profile.nodes[span.node].provider != provider) continue;
      arena.last_run_peak_bytes =
          std::max(arena.last_run_peak_bytes, static_cast<int64_t>(std::min(span.bytes_in_use, 9e18)));
    }
  }
  return arenas;
}

}  // namespace ortprof
