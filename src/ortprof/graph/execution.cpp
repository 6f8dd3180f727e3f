// A trace does not say which branch a node is in, and its names for unnamed nodes match nothing in
// the file. But ORT saves a graph either in execution order or untouched, so there are only two
// orders to try against the trace.
#include "ortprof/graph/execution.hpp"

#include <algorithm>
#include <set>

namespace ortprof {
namespace {

using Sequence = std::vector<uint32_t>;

/// ORT's default: depth first from the nodes that feed no other, the last of them first.
Sequence default_order(const GraphIndex& graph, uint32_t id) {
  const Sequence& nodes = graph.graphs[id].nodes;
  HashMap<uint32_t, std::set<uint32_t>> feeders;
  HashSet<uint32_t> feeds_another;
  for (const uint32_t node : nodes) {
    for (const uint32_t tensor : graph.nodes[node].reads()) {
      const uint32_t producer = graph.tensors[tensor].producer;
      if (producer == kNone || graph.nodes[producer].graph != id) continue;
      feeders[node].insert(producer);
      feeds_another.insert(producer);
    }
  }
  std::vector<std::pair<uint32_t, bool>> stack;
  for (const uint32_t node : nodes) {
    if (!feeds_another.contains(node)) stack.emplace_back(node, false);
  }
  Sequence order;
  HashSet<uint32_t> visited;
  while (!stack.empty()) {
    const auto [node, is_ready] = stack.back();
    stack.pop_back();
    if (is_ready) order.push_back(node);
    if (is_ready || !visited.insert(node).second) continue;
    stack.emplace_back(node, true);
    for (const uint32_t feeder : feeders[node]) stack.emplace_back(feeder, false);
  }
  return order;
}

class Learner {
 public:
  Learner(const GraphIndex& graph, const Profile& profile) : graph_(graph), profile_(profile) {
    execution_.profiled.assign(graph.nodes.size(), kNone);
    HashMap<uint32_t, Sequence> open;
    for (const Call& call : profile.calls) {
      // The main graph is the same in each run, but another sample may take another branch.
      const bool is_repeat =
          call.run != profile.calls.front().run && profile.nodes[call.node].parent == kNone;
      if (const auto inner = open.find(call.node); inner != open.end())
        observed_[call.node].insert(std::exchange(inner->second, {}));
      if (!is_repeat) open[profile.nodes[call.node].parent].push_back(call.node);
    }
    observed_[kNone].insert(open[kNone]);
    for (uint32_t id = 0; id < profile.nodes.size(); ++id)
      by_name_.try_emplace({profile.nodes[id].parent, profile.nodes[id].name, profile.nodes[id].op}, id);
  }

  Execution learn() && {
    // A graph comes after the one that holds its owner.
    for (uint32_t id = 0; id < graph_.graphs.size(); ++id) execution_.order.push_back(learn_graph(id));
    return std::move(execution_);
  }

 private:
  bool matches(const Sequence& order, const Sequence& calls) const {
    if (order.empty() || calls.empty() || calls.size() % order.size() != 0) return false;
    return std::equal(order.begin(), order.end(), calls.begin(), [&](uint32_t node, uint32_t called) {
      const onnx::NodeProto& proto = *graph_.nodes[node].proto;
      return proto.op_type() == profile_.nodes[called].op &&
             (proto.name().empty() || proto.name() == profile_.nodes[called].name);
    });
  }

  /// In an untouched graph, a node's index in the trace is its place in the file.
  bool indices_match(const Sequence& in_file, const Sequence& order, const Sequence& calls) const {
    return std::equal(order.begin(), order.end(), calls.begin(), [&](uint32_t node, uint32_t called) {
      return std::cmp_equal(std::ranges::lower_bound(in_file, node) - in_file.begin(),
                            profile_.nodes[called].index);
    });
  }

  Sequence learn_graph(uint32_t id) {
    const Sequence& in_file = graph_.graphs[id].nodes;
    const uint32_t owner = graph_.graphs[id].owner;
    const uint32_t parent = owner == kNone ? kNone : execution_.profiled[owner];
    if (owner != kNone && parent == kNone) return in_file;
    const Sequence untouched = default_order(graph_, id);
    for (const Sequence& calls : observed_[parent]) {
      const bool in_file_matches = matches(in_file, calls);
      const bool is_untouched =
          matches(untouched, calls) && (!in_file_matches || indices_match(in_file, untouched, calls));
      if (!is_untouched && !in_file_matches) continue;
      const Sequence& order = is_untouched ? untouched : in_file;
      for (size_t step = 0; step < order.size(); ++step) execution_.profiled[order[step]] = calls[step];
      return order;
    }
    Sequence order = in_file;
    for (const uint32_t node : order) {
      const auto found = by_name_.find({parent, graph_.nodes[node].name, graph_.nodes[node].op()});
      if (found != by_name_.end()) execution_.profiled[node] = found->second;
    }
    const auto profiled = [&](uint32_t node) { return execution_.profiled[node]; };
    if (std::ranges::count(order, kNone, profiled) == 0) std::ranges::sort(order, {}, profiled);
    return order;
  }

  const GraphIndex& graph_;
  const Profile& profile_;
  HashMap<uint32_t, std::set<Sequence>> observed_;  ///< what ran directly inside each parent's calls
  HashMap<std::tuple<uint32_t, std::string_view, std::string_view>, uint32_t> by_name_;
  Execution execution_;
};

}  // namespace

Execution learn_execution(const GraphIndex& graph, const Profile& profile) {
  return Learner(graph, profile).learn();
}

}  // namespace ortprof
