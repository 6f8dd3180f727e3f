#pragma once

#include <string_view>

#include "ortprof/profile/settings.hpp"

namespace ortprof {

/// Tensors in memory reach a worker through files with this ending. Each holds a CBOR list of objects with
/// "type", "dims", "bytes" and "strings".
inline constexpr std::string_view kTensorFileEnding = ".ortprof-tensors";

/// For a message. Such a file's name starts with its sample's number, and otherwise means nothing to the
/// user.
inline std::string describe_file(const Path& file) {
  return file.extension() == kTensorFileEnding ? "sample " + file.stem().stem().string() : file.string();
}

}  // namespace ortprof
