#pragma once

#include <span>
#include <string>
#include <vector>

#include "ortprof/graph/tensors/element_type.hpp"
#include "ortprof/profile/tensor_shape.hpp"

namespace ortprof {

/// A tensor with its data, in C order.
struct HostTensor {
  int type = 0;
  Dims dims;
  std::string bytes;
  std::vector<std::string> strings;  ///< instead of `bytes`

  /// Filled with zeros. Refuses a size that does not fit in memory, calling the tensor `name`.
  static HostTensor allocate(int type, Dims dims, std::string_view name);

  size_t size() const { return static_cast<size_t>(element_count(dims)); }
};

/// Fails if a value would change by more than a float's rounding.
HostTensor convert(const HostTensor& tensor, int type, std::string_view name);

/// The worst that a tensor holds.
enum class Finiteness : uint8_t { kFinite, kInfinity, kNan };
Finiteness finiteness_of(const HostTensor& tensor);
inline bool has_non_finite(const HostTensor& tensor) { return finiteness_of(tensor) != Finiteness::kFinite; }

/// Its data, if it is of 32-bit floats.
std::span<const float> floats_of(const HostTensor& tensor);

}  // namespace ortprof
