#include "ortprof/graph/tensors/host_tensor.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/machine.hpp"
#include "ortprof/base/units.hpp"

namespace ortprof {

HostTensor HostTensor::allocate(int type, Dims dims, std::string_view name) {
  const ElementType& element = element_type(type);
  if (std::ranges::any_of(dims, [](int64_t size) { return size < 0; }))
    fail("{} has a negative size, {}.", name, to_string(dims));
  const bool is_text = element.family == ElementType::kString;
  const double count = element_count(dims);
  const double bytes = is_text ? count * sizeof(std::string) : element.bytes_for(count);
  constexpr double kSurelyFits = 1 << 24;
  if (bytes > kSurelyFits && bytes > static_cast<double>(available_memory())) {
    fail("{} with shape {} needs {}, and only {} of memory is free. Make it smaller with --dim or --shape.",
         name, to_string(dims), format_bytes(bytes), format_bytes(static_cast<double>(available_memory())));
  }
  HostTensor tensor{.type = type, .dims = std::move(dims)};
  if (is_text) {
    tensor.strings.resize(tensor.size());
  } else {
    tensor.bytes.resize(static_cast<size_t>(bytes));
  }
  return tensor;
}

HostTensor convert(const HostTensor& tensor, int type, std::string_view name) {
  const ElementType& from = element_type(tensor.type);
  const ElementType& to = element_type(type);
  const auto refuse = [&] {
    fail(
        "{} holds {} values that do not fit the model's type, {}. Scale or clip them, and save them as that "
        "type.",
        name, from.name, to.name);
  };
  if (from.family >= ElementType::kString || to.family >= ElementType::kString) refuse();
  const bool are_floats = from.family == ElementType::kFloat && to.family == ElementType::kFloat;
  const double from_largest = are_floats ? from.largest_finite() : 0;
  HostTensor converted = HostTensor::allocate(type, tensor.dims, name);
  for (size_t index = 0, count = tensor.size(); index < count; ++index) {
    double value = from.read(tensor.bytes.data(), index);
    // The extreme of one float type is a mask, and so is that of another.
    if (are_floats && std::abs(value) == from_largest)
      value = std::copysign(std::min(from_largest, to.largest_finite()), value);
    if (!to.holds(value)) refuse();
    to.write(converted.bytes.data(), index, value);
  }
  return converted;
}

std::span<const float> floats_of(const HostTensor& tensor) {
  return {reinterpret_cast<const float*>(tensor.bytes.data()),
          element_type(tensor.type).name == "float" ? tensor.size() : 0};
}

Finiteness finiteness_of(const HostTensor& tensor) {
  const ElementType& element = element_type(tensor.type);
  const std::span<const float> floats = floats_of(tensor);
  const float* const end = floats.data() + floats.size();
  int nans = 0, infinities = 0;
#pragma omp simd reduction(| : nans, infinities)
  for (const float* value = floats.data(); value < end; ++value) {
    nans |= static_cast<int>(std::isnan(*value));
    infinities |= static_cast<int>(std::abs(*value) > FLT_MAX);
  }
  for (size_t at = floats.size(), count = element.family == ElementType::kFloat ? tensor.size() : 0;
       at < count; ++at) {
    const double value = element.read(tensor.bytes.data(), at);
    nans |= static_cast<int>(std::isnan(value));
    infinities |= static_cast<int>(std::isinf(value));
  }
  return nans != 0 ? Finiteness::kNan : infinities != 0 ? Finiteness::kInfinity : Finiteness::kFinite;
}

}  // namespace ortprof
