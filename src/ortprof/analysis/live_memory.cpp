#include "ortprof/analysis/live_memory.hpp"

#include <algorithm>
#include <map>

#include "ortprof/analysis/grouping.hpp"
#include "ortprof/analysis/report.hpp"
#include "ortprof/base/fail.hpp"
#include "ortprof/base/interner.hpp"
#include "ortprof/profile/provider.hpp"
#include "ortprof/profile/run_shapes.hpp"
#include "ortprof/profile/tensor_shape.hpp"

namespace ortprof {
namespace {

const Lifetime& lifetime_of(const Profile& profile, const LiveTensor& tensor) {
  return profile.nodes[tensor.node].origin.lifetimes[tensor.output];
}

LiveMemory follow_run(const Profile& profile, uint32_t run) {
  const std::span<const Call> calls = calls_of(profile, run);
  LiveMemory live{run};
  HashMap<uint32_t, std::vector<size_t>> waiting_for;
  HashMap<std::pair<uint32_t, uint32_t>, size_t> carried;
  for (uint32_t step = 0; const Call& call : calls) {
    live.steps.push_back(call.node);
    const std::vector<Lifetime>& lifetimes = profile.nodes[call.node].origin.lifetimes;
    const std::vector<TensorShape>& outputs = profile.shapes[call.shapes].outputs;
    for (uint32_t output = 0; outputs.size() == lifetimes.size() && output < outputs.size(); ++output) {
      if (lifetimes[output].fate == Fate::kView) continue;
      if (lifetimes[output].fate == Fate::kCarried) {
        const auto [before, is_first] = carried.try_emplace({call.node, output}, live.tensors.size());
        if (!is_first)
          live.tensors[before->second].last_step = std::min(live.tensors[before->second].last_step, step);
        before->second = live.tensors.size();
      }
      waiting_for[lifetimes[output].last_reader].push_back(live.tensors.size());
      live.tensors.push_back(
          {call.node, output, bytes_in(outputs[output]), step, static_cast<uint32_t>(calls.size() - 1)});
    }
    for (const size_t ended : std::exchange(waiting_for[call.node], {})) {
      LiveTensor& tensor = live.tensors[ended];
      const Fate fate = lifetime_of(profile, tensor).fate;
      tensor.last_step = std::min(
          tensor.last_step, (fate == Fate::kOverwritten || fate == Fate::kCarried) && step > tensor.first_step
                                ? step - 1
                                : step);
    }
    ++step;
  }
  std::vector<double> changes(calls.size() + 1);
  for (const LiveTensor& tensor : live.tensors) {
    changes[tensor.first_step] += tensor.bytes;
    changes[tensor.last_step + 1] -= tensor.bytes;
  }
  for (double bytes = 0; const double change : std::span(changes).first(calls.size()))
    live.bytes.push_back(bytes += change);
  live.peak_step = static_cast<uint32_t>(std::ranges::max_element(live.bytes) - live.bytes.begin());
  return live;
}

}  // namespace

std::optional<LiveMemory> find_live_memory(const Profile& profile) {
  if (std::ranges::all_of(profile.nodes, [](const Node& node) { return node.origin.lifetimes.empty(); }))
    return std::nullopt;
  std::optional<LiveMemory> worst;
  std::map<double, double> by_size;
  HashSet<uint32_t> seen;
  for (uint32_t run = 0; run < profile.runs.size(); ++run) {
    const uint32_t sample = profile.runs[run].sample;
    if (!profile.runs[run].counts_nodes() || calls_of(profile, run).empty() || !seen.insert(sample).second)
      continue;
    LiveMemory own = follow_run(profile, run);
    double elements = 0;
    for (const Dims& shape : sample != kNone ? profile.samples[sample].shapes : std::vector<Dims>())
      elements += element_count(shape);
    by_size[elements] = std::max(by_size[elements], own.peak_bytes());
    if (!worst || own.peak_bytes() > worst->peak_bytes()) worst = std::move(own);
  }
  if (!worst) return worst;
  std::ranges::copy_if(worst->tensors, std::back_inserter(worst->at_peak), [&](const LiveTensor& tensor) {
    return tensor.first_step <= worst->peak_step && worst->peak_step <= tensor.last_step;
  });
  std::ranges::stable_sort(worst->at_peak, std::greater(), &LiveTensor::bytes);
  if (by_size.size() > 1 && !profile.has_steps())
    worst->growth = {{by_size.begin()->first, by_size.rbegin()->first},
                     {by_size.begin()->second, by_size.rbegin()->second}};
  return worst;
}

std::string name_of(const Profile& profile, const LiveTensor& tensor) {
  const std::vector<std::string>& names = profile.nodes[tensor.node].origin.tensors;
  return tensor.output < names.size() && !names[tensor.output].empty() ? names[tensor.output]
                                                                       : lifetime_of(profile, tensor).tensor;
}

uint32_t last_reader_of(const Profile& profile, const LiveTensor& tensor) {
  return lifetime_of(profile, tensor).last_reader;
}

std::optional<MemoryAccount> account_for_memory(const Report& report) {
  const Session* session = report.measured();
  const ProcessMemory& memory = report.memory;
  if (session == nullptr || !report.live || memory.runtime_bytes == 0 || report.profile->has_steps() ||
      session->runtime.providers != std::vector{std::string(kCpuProvider)})
    return std::nullopt;
  const auto held = static_cast<double>(memory.held_bytes);
  MemoryAccount account{static_cast<double>(memory.runtime_bytes), static_cast<double>(session->weight_bytes),
                        static_cast<double>(session->prepacked_bytes)};
  // Without an arena, or with one that shrinks, less than the tensors stays between runs.
  const double grown = std::max(held - static_cast<double>(memory.loaded_bytes), 0.0);
  const double room = std::max({grown, held - account.runtime - account.weights - account.prepacked, 0.0});
  account.live = std::min(report.live->peak_bytes(), session->settings.arena ? room : grown);
  account.spare = std::max(grown - account.live, 0.0);
  account.remainder =
      held - account.runtime - account.weights - account.prepacked - account.live - account.spare;
  return account;
}

void add_memory(const Profile& profile, const LiveMemory& live, const View& view, std::vector<Row>& rows) {
  if (std::ranges::any_of(view.by, [](Key key) {
        return key == Key::kShape || key == Key::kKernel || key == Key::kRun || key == Key::kSample;
      })) {
    if (view.sort == SortOrder::kMemory)
      fail("memory is known by node, so --sort memory cannot go with --by shape, kernel, run or sample.");
    return;
  }
  const auto keys_of = [&](uint32_t node) {
    std::string keys = view.has(Key::kNode) ? std::to_string(node) : "";
    for (const Key key : view.by)
      keys += key < Key::kRun && !view.has(Key::kNode)
                  ? key_of(profile, key, view.depth, node, kNone, kNone) + '\0'
                  : "";
    return keys;
  };
  HashMap<std::string, Row*> by_keys;
  for (Row& row : rows) {
    if (row.node != kNone) by_keys[keys_of(row.node)] = &row;
  }
  std::vector<Row*> row_of(profile.nodes.size());
  for (uint32_t node = 0; node < row_of.size(); ++node) {
    if (const auto found = by_keys.find(keys_of(node)); found != by_keys.end()) row_of[node] = found->second;
  }
  for (size_t step = 0; step < live.steps.size(); ++step) {
    Row* row = row_of[live.steps[step]];
    if (row != nullptr)
      std::tie(row->live_bytes, row->output_bytes, row->at_peak_bytes) =
          std::tuple(std::max(row->live_bytes.value_or(0), live.bytes[step]), 0, 0);
  }
  for (const auto& [tensors, figure] :
       {std::pair(&live.tensors, &Row::output_bytes), {&live.at_peak, &Row::at_peak_bytes}}) {
    for (const LiveTensor& tensor : *tensors) {
      if (Row* row = row_of[tensor.node]) row->*figure = (row->*figure).value_or(0) + tensor.bytes;
    }
  }
  if (view.sort == SortOrder::kMemory)
    std::ranges::stable_sort(rows, std::greater(), [](const Row& row) {
      return std::tuple(row.at_peak_bytes, row.live_bytes, row.output_bytes);
    });
}

}  // namespace ortprof
