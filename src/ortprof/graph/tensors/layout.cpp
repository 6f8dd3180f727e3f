#include "ortprof/graph/tensors/layout.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "ortprof/graph/tensors/compare.hpp"

namespace ortprof {
namespace {

Dims moved(Dims dims, ChannelMove move) {
  if (dims.size() > 2 && move != ChannelMove::kStay)
    std::rotate(dims.begin() + 1, move == ChannelMove::kToLast ? dims.begin() + 2 : dims.end() - 1,
                dims.end());
  return dims;
}

}  // namespace

ChannelMove find_channel_move(const HostTensor& tensor, const HostTensor& other) {
  ChannelMove best = ChannelMove::kStay;
  double least = HUGE_VAL;
  for (const ChannelMove move : {ChannelMove::kStay, ChannelMove::kToLast, ChannelMove::kToFirst}) {
    if (moved(tensor.dims, move) != other.dims) continue;
    HostTensor candidate = tensor;
    move_channels(candidate, move);
    OutputComparison comparison;
    comparison.add({{"", {std::move(candidate)}}}, {{"", {other}}});
    // Where several shapes fit, only the values tell. A wrong order gives an error of about 100%.
    const double error = comparison.finish().front().error.value_or(1e9);
    if (error < least / 2) std::tie(best, least) = std::pair(move, error);
  }
  return best;
}

void move_channels(HostTensor& tensor, ChannelMove move) {
  if (move == ChannelMove::kStay || tensor.dims.size() < 3) return;
  if (tensor.size() > 0) {
    const size_t width = tensor.bytes.size() / tensor.size();
    const size_t per_item = tensor.size() / static_cast<size_t>(tensor.dims[0]);
    const size_t rows = move == ChannelMove::kToLast ? static_cast<size_t>(tensor.dims[1])
                                                     : per_item / static_cast<size_t>(tensor.dims.back());
    const size_t columns = per_item / rows;
    const std::string before = tensor.bytes;
    for (size_t item = 0, count = tensor.size(); item < count; item += per_item) {
      for (size_t row = 0; row < rows; ++row) {
        for (size_t column = 0; column < columns; ++column)
          std::memcpy(&tensor.bytes[(item + column * rows + row) * width],
                      &before[(item + row * columns + column) * width], width);
      }
    }
  }
  tensor.dims = moved(tensor.dims, move);
}

void resize_channels(HostTensor& tensor, int64_t channels) {
  if (tensor.dims[1] == channels || tensor.size() == 0) return;
  HostTensor resized = HostTensor::allocate(
      tensor.type, {tensor.dims[0], channels, tensor.dims[2], tensor.dims[3]}, "a tensor");
  const auto items = static_cast<size_t>(tensor.dims[0]);
  const size_t before = tensor.bytes.size() / items, after = resized.bytes.size() / items;
  for (size_t item = 0; item < items; ++item)
    std::memcpy(&resized.bytes[item * after], &tensor.bytes[item * before], std::min(before, after));
  tensor = std::move(resized);
}

}  // namespace ortprof
