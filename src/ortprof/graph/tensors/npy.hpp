#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ortprof/base/files.hpp"
#include "ortprof/graph/tensors/host_tensor.hpp"

namespace ortprof {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

HostTensor parse_npy(std::string_view bytes);

/// From the header alone.
Dims npy_dims(std::string_view bytes);
Dims npz_dims(const Path& path, const std::string& key);

std::vector<std::string> npz_keys(const Path& path);
HostTensor read_npz(const Path& path, const std::string& key);

}  // namespace ortprof
