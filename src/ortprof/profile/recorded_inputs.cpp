#include "ortprof/profile/recorded_inputs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "ortprof/base/interner.hpp"
#include "ortprof/base/text.hpp"

namespace ortprof {
namespace {

/// How likely it is that a node's input is one of the model's.
enum class Likelihood : uint8_t {
  kEntry,       ///< the data of a node that reads nothing that another node made
  kUnproduced,  ///< no earlier node gave its shape, so it is an input or a weight
  kProduced,
};

/// The slot that holds a call's data rather than its weights, or kNone.
size_t data_slot(const Node& node, const Shapes& shapes) {
  if (node.op == "DequantizeLinear") return kNone;
  if (node.op.starts_with("Gather") && shapes.inputs.size() > 1 && !shapes.inputs[1].dims.empty()) return 1;
  const bool commutes = is_one_of(node.op, {"Add", "Sub", "Mul", "Div"}) && shapes.inputs.size() == 2;
  return commutes && element_count(shapes.inputs[1].dims) > element_count(shapes.inputs[0].dims) ? 1 : 0;
}

/// Calls `visit(call, slot, likelihood)` for each input of the calls in a run's main graph.
void for_each_input(const Profile& profile, uint32_t run, const auto& visit) {
  HashSet<std::string> produced;
  const auto is_produced = [&](const TensorShape& tensor) { return produced.contains(to_string(tensor)); };
  for (const Call& call : std::ranges::equal_range(profile.calls, run, {}, &Call::run)) {
    const Node& node = profile.nodes[call.node];
    if (node.parent != kNone) continue;
    const Shapes& shapes = profile.shapes[call.shapes];
    const size_t entry = std::ranges::any_of(shapes.inputs, is_produced) ? kNone : data_slot(node, shapes);
    for (size_t slot = 0; slot < shapes.inputs.size(); ++slot) {
      visit(call, slot,
            slot == entry                      ? Likelihood::kEntry
            : is_produced(shapes.inputs[slot]) ? Likelihood::kProduced
                                               : Likelihood::kUnproduced);
    }
    for (const TensorShape& output : shapes.outputs) produced.insert(to_string(output));
  }
}
uint32_t last_counted_run(const Profile& profile) {
  const auto last =
      std::ranges::find(profile.runs.rbegin(), profile.runs.rend(), RunRole::kCounted, &Run::role);
  return static_cast<uint32_t>(profile.runs.rend() - last) - 1;
}

/// What one entry node was fed, as a share of its calls for each shape.
struct Entry {
  std::string name;
  std::map<Dims, double> counted, with_warmup;

  const Dims& commonest() const {
    return std::ranges::max_element(counted, {}, [](const auto& item) { return item.second; })->first;
  }
};

std::vector<Entry> find_entries(const Profile& profile) {
  std::vector<Entry> entries;
  std::vector<std::pair<uint32_t, size_t>> entry_and_slot(profile.nodes.size(), {kNone, 0});
  for_each_input(profile, last_counted_run(profile),
                 [&](const Call& call, size_t slot, Likelihood likelihood) {
                   if (likelihood != Likelihood::kEntry || entry_and_slot[call.node].first != kNone) return;
                   const Node& node = profile.nodes[call.node];
                   entry_and_slot[call.node] = {entries.size(), slot};
                   entries.push_back({node.name + '\0' + node.op});
                 });
  for (const Call& call : profile.calls) {
    const auto [entry, slot] = entry_and_slot[call.node];
    if (entry == kNone) continue;
    const std::vector<TensorShape>& inputs = profile.shapes[call.shapes].inputs;
    const RunRole role = profile.runs[call.run].role;
    if (role == RunRole::kSkipped || slot >= inputs.size()) continue;
    ++entries[entry].with_warmup[inputs[slot].dims];
    if (role == RunRole::kCounted) ++entries[entry].counted[inputs[slot].dims];
  }
  return entries;
}

/// Whether more than a fifth of the runs would have to change their shape to make the two equal.
bool are_other_mixes(const std::map<Dims, double>& a, const std::map<Dims, double>& b) {
  const auto sum = [](const std::map<Dims, double>& counts) {
    double all = 0;
    for (const auto& [dims, count] : counts) all += count;
    return all;
  };
  const double in_a = sum(a);
  const double in_b = sum(b);
  double shared = 0;
  for (const auto& [dims, count] : a)
    shared += b.contains(dims) ? std::min(count / in_a, b.at(dims) / in_b) : 0;
  return shared < 0.8;
}

std::string describe(const Entry& entry) {
  const size_t others = entry.counted.size() - 1;
  return to_string(entry.commonest()) + (others > 0 ? " and " + count_of(others, "other shape") : "");
}

/// An export for another layout has the same sizes in another order.
Dims sorted(Dims dims) {
  std::ranges::sort(dims);
  return dims;
}

std::string unlike_entries(const std::vector<Entry>& a, const std::vector<Entry>& b) {
  HashMap<std::string_view, const Entry*> in_b;
  std::set<Dims> shapes_in_b;
  for (const Entry& entry : b) {
    in_b.emplace(entry.name, &entry);
    for (const auto& [dims, count] : entry.counted) shapes_in_b.insert(sorted(dims));
  }
  bool share_something = a.empty() || b.empty();
  for (const Entry& entry : a) {
    const auto twin = in_b.find(entry.name);
    share_something |= twin != in_b.end() || shapes_in_b.contains(sorted(entry.commonest()));
    // The sides may have left out other numbers of cold runs.
    if (twin != in_b.end() && are_other_mixes(entry.counted, twin->second->counted) &&
        are_other_mixes(entry.with_warmup, twin->second->with_warmup))
      return describe(entry) + " against " + describe(*twin->second);
  }
  return share_something ? "" : describe(a.front()) + " against " + describe(b.front());
}

std::string unlike_inputs(const std::vector<InputSummary>& a, const std::vector<InputSummary>& b) {
  HashMap<std::string_view, const InputSummary*> in_b;
  for (const InputSummary& input : b) in_b.emplace(input.name, &input);
  for (size_t at = 0; at < a.size(); ++at) {
    const auto named = in_b.find(a[at].name);
    const InputSummary* twin = named != in_b.end() ? named->second : a.size() == b.size() ? &b[at] : nullptr;
    if (twin != nullptr && twin->shape != a[at].shape)
      return fmt::format("{} {} against {}", a[at].name, to_string(a[at].shape), to_string(twin->shape));
  }
  return "";
}

}  // namespace

std::vector<RecordedTensor> recorded_inputs(const Profile& profile) {
  std::vector<RecordedTensor> tensors;
  if (profile.measurement) {
    for (const InputSummary& input : profile.measurement->inputs)
      tensors.push_back({.input = input.name, .type = input.type, .dims = input.shape});
    return tensors;
  }
  // Of the counted runs, the last one that has the commonest shapes.
  std::vector<uint64_t> signatures(profile.runs.size());
  for (const Call& call : profile.calls)
    signatures[call.run] += ankerl::unordered_dense::hash<uint64_t>()(call.shapes + 1);
  HashMap<uint64_t, size_t> counts;
  std::pair<size_t, uint32_t> commonest{0, kNone};
  for (uint32_t run = 0; run < signatures.size(); ++run) {
    if (profile.runs[run].role == RunRole::kCounted)
      commonest = std::max(commonest, {++counts[signatures[run]], run});
  }
  std::array<std::vector<RecordedTensor>, 3> by_likelihood;
  for_each_input(profile, commonest.second, [&](const Call& call, size_t slot, Likelihood likelihood) {
    const auto& [type, dims] = profile.shapes[call.shapes].inputs[slot];
    by_likelihood[static_cast<size_t>(likelihood)].push_back({"", profile.nodes[call.node].name, type, dims});
  });
  for (auto& some : by_likelihood) std::ranges::move(some, std::back_inserter(tensors));
  return tensors;
}

std::string describe_unlike_shapes(const Profile& a, const Profile& b) {
  if (a.measurement && b.measurement) return unlike_inputs(a.measurement->inputs, b.measurement->inputs);
  return unlike_entries(find_entries(a), find_entries(b));
}

}  // namespace ortprof
