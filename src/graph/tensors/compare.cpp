#include "ortprof/graph/tensors/compare.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace ortprof {
namespace {

struct Sums {
  double largest_error = 0;
  double largest = 0;
  double product = 0;
  double a_squares = 0;
  double b_squares = 0;
};

/// Returns why the two cannot be compared, if so.
std::string add_tensors(const HostTensor& a, const HostTensor& b, Sums& sums) {
  if (a.dims != b.dims) return fmt::format("shapes differ: {} and {}", to_string(a.dims), to_string(b.dims));
  if (!a.strings.empty() || !b.strings.empty()) return a.strings == b.strings ? "" : "strings differ";
  const ElementType& a_type = element_type(a.type);
  const ElementType& b_type = element_type(b.type);
  for (size_t index = 0, count = a.size(); index < count; ++index) {
    const double x = a_type.read(a.bytes.data(), index);
    const double y = b_type.read(b.bytes.data(), index);
    if (!std::isfinite(x) || !std::isfinite(y)) {
      if (x == y || (std::isnan(x) && std::isnan(y))) continue;
      return "one side has NaN or infinity where the other does not";
    }
    sums.largest_error = std::max(sums.largest_error, std::abs(x - y));
    sums.largest = std::max({sums.largest, std::abs(x), std::abs(y)});
    sums.product += x * y;
    sums.a_squares += x * x;
    sums.b_squares += y * y;
  }
  return "";
}

OutputDifference compare(const NamedTensors& a, const NamedTensors& b) {
  OutputDifference difference{.name = a.name};
  if (a.tensors.size() != b.tensors.size()) difference.mismatch = "lengths differ";
  Sums sums;
  for (size_t which = 0; which < a.tensors.size() && difference.mismatch.empty(); ++which) {
    difference.mismatch = add_tensors(a.tensors[which], b.tensors[which], sums);
  }
  if (sums.largest_error == 0) return difference;
  difference.max_absolute = sums.largest_error;
  difference.max_relative = sums.largest_error / sums.largest;
  const double lengths = std::sqrt(sums.a_squares) * std::sqrt(sums.b_squares);
  difference.cosine = lengths > 0 && std::isfinite(lengths) ? sums.product / lengths : 0;
  return difference;
}

}  // namespace

std::vector<OutputDifference> compare_outputs(const std::vector<NamedTensors>& a,
                                              const std::vector<NamedTensors>& b) {
  std::vector<OutputDifference> differences;
  std::vector<bool> has_twin(b.size());
  for (size_t position = 0; position < a.size(); ++position) {
    auto twin = std::ranges::find(b, a[position].name, &NamedTensors::name);
    if (twin == b.end() && position < b.size() &&
        std::ranges::count(a, b[position].name, &NamedTensors::name) == 0) {
      twin = b.begin() + static_cast<ptrdiff_t>(position);
    }
    if (twin != b.end()) has_twin[static_cast<size_t>(twin - b.begin())] = true;
    differences.push_back(twin != b.end() ? compare(a[position], *twin)
                                          : OutputDifference{a[position].name, "only side A has it"});
  }
  for (size_t position = 0; position < b.size(); ++position) {
    if (!has_twin[position]) differences.push_back({b[position].name, "only side B has it"});
  }
  return differences;
}

}  // namespace ortprof
