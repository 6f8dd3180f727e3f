#include "ortprof/profile/recorded_inputs.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <set>

#include "ortprof/base/interner.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/profile/run_shapes.hpp"
#include "ortprof/profile/tensor_shape.hpp"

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
  for (const Call& call : calls_of(profile, run)) {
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
  const auto last = std::ranges::find(profile.runs.rbegin(), profile.runs.rend(), true, &Run::counts_nodes);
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

/// As entries, so that two measurements compare as two traces do.
std::vector<Entry> inputs_as_entries(const Profile& profile, bool by_position) {
  std::vector<Entry> entries;
  for (const InputSummary& input : profile.sessions.front().inputs)
    entries.push_back({by_position ? std::to_string(entries.size()) : input.name});
  for (const Sample& sample : profile.samples) {
    for (size_t at = 0; at < std::min(entries.size(), sample.shapes.size()); ++at)
      ++entries[at].counted[sample.shapes[at]];
  }
  std::erase_if(entries, [](const Entry& entry) { return entry.counted.empty(); });
  for (Entry& entry : entries) entry.with_warmup = entry.counted;
  return entries;
}

RecordedSample inputs_of_run(const Profile& profile, uint32_t run) {
  std::array<RecordedSample, 3> by_likelihood;
  for_each_input(profile, run, [&](const Call& call, size_t slot, Likelihood likelihood) {
    const auto& [type, dims] = profile.shapes[call.shapes].inputs[slot];
    by_likelihood[static_cast<size_t>(likelihood)].push_back({"", profile.nodes[call.node].name, type, dims});
  });
  RecordedSample tensors;
  for (RecordedSample& some : by_likelihood) std::ranges::move(some, std::back_inserter(tensors));
  return tensors;
}

/// A few counted runs that have each set of shapes about as often as all have.
std::vector<uint32_t> representative_runs(const Profile& profile) {
  const std::vector<uint64_t> signatures = shape_signatures(profile);
  HashMap<uint64_t, std::vector<uint32_t>> alike;
  for (uint32_t run = 0; run < signatures.size(); ++run) {
    if (profile.runs[run].counts_nodes()) alike[signatures[run]].push_back(run);
  }
  std::vector<uint32_t> sorted;
  size_t repeats = 0;
  for (const auto& [signature, runs] : alike) {
    std::ranges::copy(runs, std::back_inserter(sorted));
    repeats = std::gcd(repeats, runs.size());
  }
  constexpr size_t kMost = 64;
  const size_t count = std::min(sorted.size() / std::max<size_t>(repeats, 1), kMost);
  std::vector<uint32_t> chosen;
  for (size_t at = 0; at < count; ++at) chosen.push_back(sorted[(2 * at + 1) * sorted.size() / (2 * count)]);
  std::ranges::sort(chosen);
  return chosen;
}

}  // namespace

std::vector<RecordedSample> recorded_inputs(const Profile& profile) {
  std::vector<RecordedSample> samples;
  const std::vector<InputSummary>& inputs = profile.sessions.front().inputs;
  for (const Sample& sample : profile.samples) {
    RecordedSample& tensors = samples.emplace_back();
    for (size_t at = 0; at < std::min(inputs.size(), sample.shapes.size()); ++at)
      tensors.push_back({.input = inputs[at].name, .type = inputs[at].type, .dims = sample.shapes[at]});
  }
  if (!samples.empty()) return samples;
  for (const uint32_t run : representative_runs(profile)) samples.push_back(inputs_of_run(profile, run));
  return samples;
}

std::string describe_unlike_shapes(const Profile& a, const Profile& b) {
  if (a.samples.empty() || b.samples.empty()) return unlike_entries(find_entries(a), find_entries(b));
  const bool are_renamed = !std::ranges::is_permutation(a.sessions.front().inputs, b.sessions.front().inputs,
                                                        {}, &InputSummary::name, &InputSummary::name) &&
                           a.sessions.front().inputs.size() == b.sessions.front().inputs.size();
  return unlike_entries(inputs_as_entries(a, are_renamed), inputs_as_entries(b, are_renamed));
}

}  // namespace ortprof
