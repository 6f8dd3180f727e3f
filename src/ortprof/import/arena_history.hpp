#pragma once

#include <map>
#include <span>
#include <tuple>

#include "ortprof/import/dictionary.hpp"
#include "ortprof/import/event.hpp"
#include "ortprof/profile/profile.hpp"

namespace ortprof {

/// Finds which nodes raised each allocator's peak, whatever the order of the file.
class ArenaHistory {
 public:
  void add(const ArenaMark& mark);
  /// `profile` has its nodes and timelines.
  std::vector<Arena> summarize(const Dictionary& dictionary, std::span<const uint32_t> node_of_label,
                               const Profile& profile) const;

 private:
  /// The first time that each state was seen, by provider and then by peak.
  std::map<std::tuple<uint64_t, int64_t, int64_t>, ArenaMark> first_seen_;
};

}  // namespace ortprof
