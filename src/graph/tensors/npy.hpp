#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ortprof/base/files.hpp"
#include "ortprof/graph/tensors/host_tensor.hpp"

namespace ortprof {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

HostTensor parse_npy(std::string_view bytes);

/// Each array with its key.
std::vector<std::pair<std::string, HostTensor>> read_npz(const Path& path);

}  // namespace ortprof
