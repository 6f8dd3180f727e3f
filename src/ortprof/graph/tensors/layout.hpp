#pragma once

#include "ortprof/graph/tensors/host_tensor.hpp"

namespace ortprof {

/// What ORT may have done to the order of a tensor's elements.
enum class ChannelMove : uint8_t { kStay, kToLast, kToFirst };

/// The move that makes `tensor` most like `other`.
ChannelMove find_channel_move(const HostTensor& tensor, const HostTensor& other);
void move_channels(HostTensor& tensor, ChannelMove move);

/// Cuts its second axis to that size, or pads it with zeros.
void resize_channels(HostTensor& tensor, int64_t channels);

}  // namespace ortprof
