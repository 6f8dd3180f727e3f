#include "ortprof/analysis/diff/node_matching.hpp"

#include <boost/pending/disjoint_sets.hpp>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "ortprof/base/interner.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/profile/counterparts.hpp"
#include "ortprof/profile/ort_names.hpp"
#include "ortprof/profile/tensor_shape.hpp"

namespace ortprof {
namespace {

/// "Relu_7" counts nodes, so it means another node once one is added before it.
bool is_numbered(std::string_view name) {
  const size_t last = name.rfind('_');
  return last != name.npos && name.find_first_of("/._") == last &&
         parse_number<uint32_t>(name.substr(last + 1));
}

/// Numbers side A's nodes first, then side B's.
class Matcher {
 public:
  Matcher(const Profile& a, const Profile& b)
      : sides_{&a, &b},
        matched_(a.nodes.size() + b.nodes.size()),
        joined_(matched_.size()),
        shapes_(matched_.size(), kNone) {
    const std::string& hash = a.sessions.front().model_hash;
    is_one_model_ = !hash.empty() && std::ranges::equal(a.sessions, b.sessions, {}, &Session::model_hash,
                                                        &Session::model_hash);
    for (const size_t side : {0, 1}) {
      for (const Call& call : sides_[side]->calls)
        shapes_[first_of(side) + call.node] = std::min(shapes_[first_of(side) + call.node], call.shapes);
    }
  }

  std::array<std::vector<uint32_t>, 2> match() {
    // A name that ORT generated says nothing of which node it is.
    const auto own_name = [&](uint32_t id) {
      const Node& found = node(id);
      const bool generated = contains(found.name, kTokenMark) || found.origin.mapping == Mapping::kInserted ||
                             found.name.empty() ||
                             (!is_one_model_ && found.name == name_of_unnamed(found.op, found.index));
      return generated ? "" : parent_path(profile_of(id), id - first_of(side_of(id))) + '\0' + found.name;
    };
    pair_up(false,
            [&](uint32_t id) { return own_name(id).empty() ? "" : own_name(id) + '\0' + node(id).op; });
    if (!is_one_model_) join_by_tensor();
    pair_up(false, own_name);
    join_by_source();
    pair_up(false, [&](uint32_t id) {
      return node(id).op + (shapes_[id] == kNone ? "" : to_string(profile_of(id).shapes[shapes_[id]]));
    });
    pair_up(true, [&](uint32_t id) { return node(id).op; });

    std::array<std::vector<uint32_t>, 2> groups;
    for (uint32_t id = 0; id < matched_.size(); ++id)
      groups[side_of(id)].push_back(static_cast<uint32_t>(joined_.find_set(id)));
    return groups;
  }

 private:
  using Candidates = std::array<std::vector<uint32_t>, 2>;

  uint32_t first_of(size_t side) const {
    return side == 0 ? 0 : static_cast<uint32_t>(sides_[0]->nodes.size());
  }
  size_t side_of(uint32_t id) const { return id < first_of(1) ? 0 : 1; }
  const Profile& profile_of(uint32_t id) const { return *sides_[side_of(id)]; }
  const Node& node(uint32_t id) const { return profile_of(id).nodes[id - first_of(side_of(id))]; }

  void join(uint32_t a, uint32_t b) {
    joined_.union_set(a, b);
    matched_[a] = matched_[b] = true;
  }

  /// Pairs unmatched nodes that have the same key, in the order in which they run.
  void pair_up(bool only_equal_counts, const auto& key_of) {
    HashMap<std::string, Candidates> candidates;
    for (uint32_t id = 0; id < matched_.size(); ++id) {
      if (std::string key = matched_[id] ? "" : key_of(id); !key.empty())
        candidates[std::to_string(node(id).session) + ' ' + key][side_of(id)].push_back(id);
    }
    for (const auto& [key, sides] : candidates) {
      if (only_equal_counts && sides[0].size() != sides[1].size()) continue;
      for (size_t at = 0; at < std::min(sides[0].size(), sides[1].size()); ++at)
        join(sides[0][at], sides[1][at]);
    }
  }

  void join_by_source() {
    HashMap<std::pair<uint32_t, std::string_view>, Candidates> computing;
    for (uint32_t id = 0; id < matched_.size(); ++id) {
      for (const std::string& source : node(id).origin.source_nodes) {
        if (is_one_model_ || !is_numbered(source))
          computing[{node(id).session, source}][side_of(id)].push_back(id);
      }
    }
    const std::vector<bool> by_name = matched_;
    const auto is_settled = [&](uint32_t id) {
      return by_name[id] && node(id).origin.source_nodes.size() == 1;
    };
    for (const auto& [source, sides] : computing) {
      // Nodes in two branches may share a source's name, and their own names have told them apart.
      if (sides[0].empty() || sides[1].empty() ||
          (std::ranges::all_of(sides[0], is_settled) && std::ranges::all_of(sides[1], is_settled)))
        continue;
      for (const std::vector<uint32_t>& side : sides) {
        for (const uint32_t id : side) join(sides[0].front(), id);
      }
    }
  }

  /// A rewrite renames nodes. Those that are left between the same tensors replaced each other.
  void join_by_tensor() {
    for (const SameWork& work : match_by_tensor(*sides_[0], *sides_[1])) {
      Candidates left;
      for (const size_t side : {0, 1}) {
        for (const uint32_t id : work.nodes[side]) {
          if (!matched_[first_of(side) + id]) left[side].push_back(first_of(side) + id);
        }
      }
      if (left[0].empty() || left[1].empty()) continue;
      for (const uint32_t id : left | std::views::join) join(left[0].front(), id);
    }
  }

  std::array<const Profile*, 2> sides_;
  bool is_one_model_;
  std::vector<bool> matched_;
  boost::disjoint_sets_with_storage<> joined_;
  std::vector<uint32_t> shapes_;
};

}  // namespace

std::array<std::vector<uint32_t>, 2> match_nodes(const Profile& a, const Profile& b) {
  return Matcher(a, b).match();
}

std::array<std::map<std::string, std::string>, 2> match_ops(const Profile& a, const Profile& b) {
  const std::array sides{&a, &b};
  const std::string& hash = a.sessions.front().model_hash;
  if (hash.empty() || b.sessions.front().model_hash.empty() ||
      std::ranges::equal(a.sessions, b.sessions, {}, &Session::model_hash, &Session::model_hash))
    return {};
  const std::array groups = match_nodes(a, b);
  std::array<HashSet<std::string_view>, 2> ops;
  std::array<HashMap<uint32_t, std::vector<uint32_t>>, 2> members;
  for (const size_t side : {0, 1}) {
    for (uint32_t id = 0; id < groups[side].size(); ++id) {
      ops[side].insert(sides[side]->nodes[id].op);
      members[side][groups[side][id]].push_back(id);
    }
  }
  std::array<std::map<std::string, std::string>, 2> replaced;
  for (const size_t side : {0, 1}) {
    std::map<std::string, std::map<std::string, int>> votes;
    for (uint32_t id = 0; id < groups[side].size(); ++id) {
      const std::string& op = sides[side]->nodes[id].op;
      const auto theirs = members[1 - side].find(groups[side][id]);
      if (ops[1 - side].contains(op) || theirs == members[1 - side].end()) continue;
      const Profile& other = *sides[1 - side];
      const auto alike = std::ranges::find_if(theirs->second, [&](uint32_t node) {
        return contains(op, other.nodes[node].op) || contains(other.nodes[node].op, op);
      });
      ++votes[op][other.nodes[alike != theirs->second.end() ? *alike : main_node(other, theirs->second)].op];
    }
    for (const auto& [op, counts] : votes)
      replaced[side][op] =
          std::ranges::max_element(counts, {}, [](const auto& count) { return count.second; })->first;
  }
  // Each of B's own operators goes by one of A's, and then each of A's that nothing took goes where its
  // counterpart went.
  std::array<std::map<std::string, std::string>, 2> names{{{}, replaced[1]}};
  for (const auto& [op, counterpart] : replaced[0]) {
    if (std::ranges::count(replaced[1] | std::views::values, op) == 0)
      names[0][op] = replaced[1].contains(counterpart) ? replaced[1].at(counterpart) : counterpart;
  }
  return names;
}

void align_sessions(const Profile& a, Profile& b) {
  const auto count = static_cast<uint32_t>(a.sessions.size());
  if (count < 2) return;
  HashMap<std::pair<std::string_view, std::string_view>, std::vector<uint32_t>> holders;
  for (const Node& node : a.nodes) holders[{node.name, node.op}].push_back(node.session);
  HashMap<std::pair<uint32_t, uint32_t>, double> likeness;
  constexpr size_t kTooCommon = 16;
  for (const Node& node : b.nodes) {
    const std::vector<uint32_t>& sessions = holders[{node.name, node.op}];
    if (sessions.size() >= kTooCommon) continue;
    for (const uint32_t session : sessions) ++likeness[{session, node.session}];
  }
  HashMap<std::string_view, uint32_t> by_name;
  for (uint32_t session = 0; session < count; ++session) by_name[a.sessions[session].name] = session;
  for (uint32_t session = 0; session < count; ++session) {
    if (const auto named = by_name.find(b.sessions[session].name); named != by_name.end())
      likeness[{named->second, session}] = HUGE_VAL;
  }
  auto pairs = std::move(likeness).extract();
  std::ranges::stable_sort(pairs, std::greater(), [](const auto& pair) { return pair.second; });

  std::vector<uint32_t> place(count, kNone);
  std::vector<bool> is_taken(count);
  for (const auto& [sessions, score] : pairs) {
    if (is_taken[sessions.first] || place[sessions.second] != kNone) continue;
    is_taken[place[sessions.second] = sessions.first] = true;
  }
  std::vector<Session> ordered(count);
  for (uint32_t session = 0, free = 0; session < count; ++session) {
    while (free < count && is_taken[free]) ++free;
    if (place[session] == kNone) place[session] = free++;
    ordered[place[session]] = std::move(b.sessions[session]);
  }
  b.sessions = std::move(ordered);
  for (Node& node : b.nodes) node.session = place[node.session];
  for (Source& source : b.sources) source.session = place[source.session];
}

}  // namespace ortprof
