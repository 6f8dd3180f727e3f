#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ortprof/graph/inputs/model_input.hpp"
#include "ortprof/graph/tensors/host_tensor.hpp"

// The formats of the files that hold inputs.
namespace ortprof {

enum class FileKind : uint8_t { kNpy, kNpz, kProto, kFromMemory, kRaw };
FileKind kind_of(const Path& file);

/// The keys of an .npz file.
std::vector<std::string> arrays_in(const Path& archive);
/// The name that a .pb file gives its tensor, or "".
std::string stored_name(const Path& file);

/// Makes `file` feed `input`, with the shape that it holds. `array` is the key in an .npz file.
void attach_file(const Path& file, const std::string& array, ModelInput& input);

/// The tensors of an input that comes from files, in the input's type. None for an empty optional.
std::vector<HostTensor> read_input(const InputSpec& input);

}  // namespace ortprof
