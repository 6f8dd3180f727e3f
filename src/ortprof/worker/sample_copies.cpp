#include "ortprof/worker/sample_copies.hpp"

#include <fmt/ranges.h>
#include <onnx/onnx_pb.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/graph/inputs/input_files.hpp"
#include "ortprof/graph/inputs/input_values.hpp"
#include "ortprof/graph/output_padding.hpp"
#include "ortprof/graph/tensors/element_type.hpp"
#include "ortprof/worker/handover.hpp"

namespace ortprof {
namespace {

using Tensors = std::vector<NamedTensors>;

Tensors read_sample(const InputPlan& plan, bool only_masks = false) {
  Tensors sample;
  for (const InputSpec& input : plan.inputs) {
    if (input.container != Container::kTensor || (only_masks && !contains(input.name, "mask"))) continue;
    if (std::vector<HostTensor> tensors = input.files.empty() ? generate(input) : read_input(input);
        !tensors.empty())
      sample.push_back({input.name, std::move(tensors)});
  }
  return sample;
}

std::string write_sample(const Tensors& sample, const Path& folder) {
  std::filesystem::create_directories(folder);
  for (size_t at = 0; const auto& [name, tensors] : sample) {
    const HostTensor& tensor = tensors.front();
    onnx::TensorProto proto;
    proto.set_name(name);
    proto.set_data_type(tensor.type);
    proto.mutable_dims()->Assign(tensor.dims.begin(), tensor.dims.end());
    proto.mutable_string_data()->Assign(tensor.strings.begin(), tensor.strings.end());
    if (tensor.strings.empty()) proto.set_raw_data(tensor.bytes);
    write_atomically(folder / ("input_" + std::to_string(at++) + ".pb"), proto.SerializeAsString());
  }
  return folder;
}

/// One row of a batch.
struct Item {
  const Tensors* sample;
  int64_t batch, row;
  int64_t length = 0;                 ///< of its sample's mask; 0 with none
  std::vector<int64_t> real, padded;  ///< positions
};

/// Items can share a batch only if this is equal: all but their own rows and their number of tokens.
std::string layout_of(const Item& item) {
  std::string layout;
  for (const NamedTensors& input : *item.sample) {
    const HostTensor& tensor = input.tensors.front();
    const bool has_rows = !tensor.dims.empty() && tensor.dims[0] == item.batch;
    const bool has_tokens =
        has_rows && item.length > 0 && tensor.dims.size() > 1 && tensor.dims[1] == item.length;
    layout += fmt::format("{} {} {} {};", has_rows, has_tokens,
                          tensor.dims | std::views::drop(has_rows + has_tokens),
                          has_rows ? 0 : std::hash<std::string>()(tensor.bytes));
  }
  return layout;
}

HostTensor join_items(std::span<const Item> items, size_t input, int64_t length) {
  const HostTensor& first = (*items.front().sample)[input].tensors.front();
  if (first.dims.empty() || first.dims[0] != items.front().batch || first.size() == 0) return first;
  if (!first.strings.empty()) fail("a batch of strings cannot be regrouped.");
  const bool has_tokens = length > 0 && first.dims.size() > 1 && first.dims[1] == items.front().length;
  HostTensor joined{first.type, first.dims};
  joined.dims[0] = std::ssize(items);
  if (has_tokens) joined.dims[1] = length;
  for (const Item& item : items) {
    const std::string& bytes = (*item.sample)[input].tensors.front().bytes;
    const size_t row = bytes.size() / static_cast<size_t>(item.batch),
                 width = has_tokens ? row / static_cast<size_t>(item.length) : row;
    for (size_t at = 0; std::cmp_less(at, has_tokens ? length : 1); ++at) {
      const std::optional<int64_t> position = !has_tokens             ? 0
                                              : at < item.real.size() ? item.real[at]
                                              : item.padded.empty()   ? std::nullopt
                                                                      : std::optional(item.padded.back());
      joined.bytes +=
          position ? bytes.substr(
                         static_cast<size_t>(item.row) * row + static_cast<size_t>(*position) * width, width)
                   : std::string(width, '\0');
    }
  }
  return joined;
}

}  // namespace

ChosenSamples choose_samples(const std::vector<InputPlan>& plans, const std::vector<uint32_t>& order,
                             uint32_t to_write, const Path& folder) {
  ChosenSamples chosen;
  std::vector<InputPlan> own;
  for (const uint32_t sample : order) {
    const InputPlan& plan = own.emplace_back(plans.at(sample));
    if (own.size() > to_write) continue;
    chosen.folders.push_back(write_sample(read_sample(plan), folder / std::to_string(sample)));
    for (auto& inputs = chosen.inputs.emplace_back(); const InputSpec& input : plan.inputs)
      inputs.push_back({input.name, std::string(element_type(input.type).name), input.shape,
                        input.files.empty() ? "" : input.files.front(), input.array});
  }
  chosen.input_plans = encode_plans(own);
  return chosen;
}

std::vector<std::string> regroup_samples(const std::vector<InputPlan>& plans, const Rotation& rotation,
                                         Regrouping how, const Path& folder) {
  std::vector<Tensors> samples(rotation.in_turn);
  std::vector<Item> items;
  size_t batch_size = 1;
  for (uint32_t turn = 0; turn < rotation.in_turn; ++turn) {
    const Tensors& sample = samples[turn] = read_sample(plans[rotation.sample_at(turn)]);
    if (sample.empty() || sample.front().tensors.front().dims.empty()) fail("the inputs have no batch.");
    const auto [mask, is_padding] = find_token_padding(sample);
    const int64_t batch = mask.empty() ? sample.front().tensors.front().dims[0] : mask[0];
    if (how == Regrouping::kByLength) batch_size = std::max(batch_size, static_cast<size_t>(batch));
    for (int64_t row = 0; row < batch; ++row) {
      Item& item = items.emplace_back(
          Item{&sample, batch, row, mask.empty() || how == Regrouping::kOneByOne ? 0 : mask[1]});
      for (int64_t at = 0; at < item.length; ++at)
        (is_padding[static_cast<size_t>(row * item.length + at)] ? item.padded : item.real).push_back(at);
    }
  }
  std::vector<std::string> folders;
  const auto write_batch = [&](std::span<const Item> batch) {
    Tensors joined;
    for (const NamedTensors& input : *batch.front().sample)
      joined.push_back({input.name, {join_items(batch, joined.size(), std::ssize(batch.back().real))}});
    folders.push_back(write_sample(joined, folder / fmt::format("{:06}", folders.size())));
  };
  if (items.empty()) fail("the inputs have no batch.");
  std::map<std::string, std::vector<Item>> by_layout;
  for (const Item& item : items) by_layout[layout_of(item)].push_back(item);
  for (auto& [layout, alike] : by_layout) {
    std::ranges::stable_sort(alike, {}, [](const Item& item) { return item.real.size(); });
    for (size_t first = 0; first < alike.size(); first += batch_size)
      write_batch(std::span(alike).subspan(first, std::min(batch_size, alike.size() - first)));
  }
  for (const int64_t row : {int64_t{0}, std::max(items.front().batch - 1, int64_t{0})})
    write_batch({&items[static_cast<size_t>(row)], 1});
  return folders;
}

double padding_share(const std::vector<InputPlan>& plans) {
  constexpr uint32_t kMostSamples = 64;
  const auto count = static_cast<uint32_t>(plans.size());
  const Rotation rotation{count, std::min(count, kMostSamples)};
  double padded = 0, all = 0;
  for (uint32_t turn = 0; turn < rotation.in_turn; ++turn) {
    const auto [mask, is_padding] = find_token_padding(read_sample(plans[rotation.sample_at(turn)], true));
    padded += static_cast<double>(std::ranges::count(is_padding, true));
    all += static_cast<double>(is_padding.size());
  }
  return padded / std::max(all, 1.0);
}

}  // namespace ortprof
