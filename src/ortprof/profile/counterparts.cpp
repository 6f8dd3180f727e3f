#include "ortprof/profile/counterparts.hpp"

#include <algorithm>
#include <cctype>

#include "ortprof/base/interner.hpp"
#include "ortprof/base/text.hpp"

namespace ortprof {
namespace {

/// A conversion gives its input's tensor again, so the first node counts.
HashMap<std::pair<uint32_t, std::string_view>, uint32_t> first_producers(const Profile& profile) {
  HashMap<std::pair<uint32_t, std::string_view>, uint32_t> producers;
  for (uint32_t id = 0; id < profile.nodes.size(); ++id) {
    for (const std::string& tensor : profile.nodes[id].origin.tensors) {
      if (!tensor.empty()) producers.try_emplace({profile.nodes[id].session, tensor}, id);
    }
  }
  return producers;
}

bool multiplies(const Node& node) {
  return contains_any(node.op, {"MatMul", "Gemm", "Conv", "Attention", "LSTM"});
}

/// A name such as "t7" counts tensors, so it means another once a node is added before it.
bool may_be_by_chance(std::string_view tensor, const Node& a, const Node& b) {
  const std::vector<std::string>& sources = a.origin.source_nodes;
  const auto changes_precision = [](const Node& node) {
    return multiplies(node) || contains_any(node.op, {"Quantize", "QLinear", "Cast"});
  };
  return std::isdigit(static_cast<unsigned char>(tensor.back())) != 0 && !contains(tensor, "/") &&
         !contains(a.op, b.op) && !contains(b.op, a.op) && !changes_precision(a) && !changes_precision(b) &&
         std::ranges::find_first_of(sources, b.origin.source_nodes) == sources.end();
}

void collect_nodes(const Profile& profile, size_t side, std::vector<SameWork>& matches) {
  std::vector<bool> is_last(profile.nodes.size()), is_listed(profile.nodes.size());
  for (const SameWork& match : matches) is_last[match.last[side]] = true;
  for (SameWork& match : matches) {
    for (std::vector pending{match.last[side]}; !pending.empty();) {
      const uint32_t id = pending.back();
      pending.pop_back();
      if (is_listed[id]) continue;
      is_listed[id] = true;
      match.nodes[side].push_back(id);
      std::ranges::copy_if(profile.nodes[id].origin.producers, std::back_inserter(pending),
                           [&](uint32_t producer) { return !is_last[producer]; });
    }
    std::ranges::sort(match.nodes[side]);
  }
}

}  // namespace

std::vector<SameWork> match_by_tensor(const Profile& a, const Profile& b) {
  const auto in_b = first_producers(b);
  std::vector<SameWork> matches;
  for (const auto& [key, node] : first_producers(a)) {
    if (const auto twin = in_b.find(key);
        twin != in_b.end() && !may_be_by_chance(key.second, a.nodes[node], b.nodes[twin->second]))
      matches.push_back({std::string(key.second), {node, twin->second}});
  }
  collect_nodes(a, 0, matches);
  collect_nodes(b, 1, matches);
  return matches;
}

std::vector<std::string> nodes_in_model(const Profile& profile, uint32_t node) {
  constexpr int kMostSteps = 4;
  uint32_t at = node;
  for (int step = 0; step < kMostSteps && profile.nodes[at].origin.mapping == Mapping::kInserted; ++step) {
    const std::vector<uint32_t>& producers = profile.nodes[at].origin.producers;
    at = !producers.empty() ? producers.front()
                            : std::min(at + 1, static_cast<uint32_t>(profile.nodes.size() - 1));
  }
  const std::vector<std::string>& sources = profile.nodes[at].origin.source_nodes;
  return sources.empty() ? std::vector{profile.nodes[node].name} : sources;
}

uint32_t main_node(const Profile& profile, const std::vector<uint32_t>& nodes) {
  const auto product =
      std::ranges::find_if(nodes, [&](uint32_t id) { return multiplies(profile.nodes[id]); });
  return product != nodes.end() ? *product : nodes.back();
}

}  // namespace ortprof
