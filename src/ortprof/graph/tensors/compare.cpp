#include "ortprof/graph/tensors/compare.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <span>
#include <utility>

#include "ortprof/graph/tensors/element_type.hpp"

namespace ortprof {
namespace {

/// Long doubles hold the square of any double.
struct ErrorSums {
  uint64_t count = 0;
  double largest_error = 0;
  double largest = 0;
  long double product = 0, a_squares = 0, b_squares = 0, error_squares = 0;

  void add(long double a, long double b) {
    ++count;
    largest_error = std::max(largest_error, static_cast<double>(std::abs(a - b)));
    largest = std::max({largest, static_cast<double>(std::abs(a)), static_cast<double>(std::abs(b))});
    product += a * b;
    a_squares += a * a;
    b_squares += b * b;
    error_squares += (a - b) * (a - b);
  }

  void add(const ErrorSums& more) {
    count += more.count;
    largest_error = std::max(largest_error, more.largest_error);
    largest = std::max(largest, more.largest);
    product += more.product;
    a_squares += more.a_squares;
    b_squares += more.b_squares;
    error_squares += more.error_squares;
  }

  /// 1 where A is all zeros and B is not.
  double error() const {
    return error_squares == 0 ? 0
           : a_squares == 0   ? 1
                              : static_cast<double>(std::sqrt(error_squares / a_squares));
  }
  long double mean_square() const { return std::max(a_squares, b_squares) / std::max<uint64_t>(count, 1); }
};

/// The least that models add to a masked logit is 10,000.
constexpr double kLeastMask = 9000;

/// Infinity, or the extreme of float16, bfloat16 or float. A model masks with that of its own type.
bool is_extreme(double value) { return std::abs(value) == 65504 || std::abs(value) >= 0.99 * FLT_MAX; }

/// The sums of a stretch of floats, in vector instructions. Empty if it may hold a mask, an infinity or NaN.
std::optional<ErrorSums> sum_ordinary(std::span<const float> a, std::span<const float> b) {
  double a_squares = 0, b_squares = 0, error_squares = 0;
  float largest = 0, largest_error = 0;
#pragma omp simd reduction(+ : a_squares, b_squares, error_squares) reduction(max : largest, largest_error)
  for (size_t at = 0; at < a.size(); ++at) {
    const double x = a[at], y = b[at];
    a_squares += x * x;
    b_squares += y * y;
    error_squares += (x - y) * (x - y);
    const float of_a = std::abs(a[at]), of_b = std::abs(b[at]), error = std::abs(a[at] - b[at]);
    const float larger = of_a > of_b ? of_a : of_b;
    largest = larger > largest ? larger : largest;
    largest_error = error > largest_error ? error : largest_error;
  }
  if (largest >= kLeastMask || !std::isfinite(error_squares)) return std::nullopt;
  return {{a.size(), largest_error, largest, (a_squares + b_squares - error_squares) / 2, a_squares,
           b_squares, error_squares}};
}

class OutputComparer {
 public:
  /// Returns why the two cannot be compared, if so.
  std::string add(const HostTensor& a, const HostTensor& b, const Padding& padding) {
    if (a.dims != b.dims)
      return fmt::format("shapes differ: {} and {}", to_string(a.dims), to_string(b.dims));
    const ElementType& a_type = element_type(a.type);
    const ElementType& b_type = element_type(b.type);
    if ((a_type.family == ElementType::kString) != (b_type.family == ElementType::kString))
      return "types differ";
    is_discrete_ &= !is_real(a_type) && !is_real(b_type);
    const auto elements_from = [&](size_t axis) {
      return static_cast<size_t>(element_count(std::span(a.dims).subspan(axis)));
    };
    const bool is_padded = !padding.is_padding.empty();
    const size_t per_item = is_padded ? elements_from(1) : 0;
    const size_t per_position = is_padded ? elements_from(padding.axis + 1) : 0;
    const size_t length = is_padded ? static_cast<size_t>(a.dims[padding.axis]) : 0;
    const std::span<const float> a_floats = floats_of(a), b_floats = floats_of(b);
    // A stretch lies within one position, so it is padding as a whole or not at all.
    const size_t stretch = is_padded ? per_position : 1024;
    for (size_t first = 0, count = a.size(); first < count; first += stretch) {
      const size_t size = std::min(stretch, count - first);
      if (is_padded && padding.is_padding[first / per_item * length + first / per_position % length]) {
        masked_ += size;
      } else if (!(a_floats.empty() || b_floats.empty()
                       ? add_any(a, b, first, first + size)
                       : add_floats(a_floats.subspan(first, size), b_floats.subspan(first, size)))) {
        return "one side has NaN or infinity where the other does not";
      }
    }
    return "";
  }

  OutputDifference finish(const std::string& name) {
    constexpr long double kFarApart = 30;
    const bool large_are_masks =
        ordinary_.mean_square() > 0 && large_.mean_square() > kFarApart * kFarApart * ordinary_.mean_square();
    // Masks that differ are still an error. They only must not hide that of the others.
    const double error_of_masks = large_are_masks ? large_.error() : 0;
    if (large_are_masks && error_of_masks <= ordinary_.error()) {
      masked_ += large_.count;
    } else {
      ordinary_.add(large_);
    }
    OutputDifference difference{.name = name, .is_discrete = is_discrete_, .masked = masked_};
    difference.error =
        is_discrete_ ? static_cast<double>(unequal_) / static_cast<double>(std::max<uint64_t>(counted_, 1))
                     : std::max(ordinary_.error(), error_of_masks);
    if (ordinary_.largest_error == 0) return difference;
    difference.max_absolute = ordinary_.largest_error;
    difference.max_relative = ordinary_.largest_error / ordinary_.largest;
    const long double lengths = std::sqrt(ordinary_.a_squares * ordinary_.b_squares);
    difference.cosine = lengths > 0 ? static_cast<double>(ordinary_.product / lengths) : 0;
    return difference;
  }

 private:
  static bool is_real(const ElementType& type) {
    return type.family == ElementType::kFloat || type.family == ElementType::kComplex;
  }

  // These return false where only one side is finite.
  bool add_floats(std::span<const float> a, std::span<const float> b) {
    const std::optional<ErrorSums> sums = sum_ordinary(a, b);
    if (sums) ordinary_.add(*sums);
    return sums || std::ranges::equal(a, b, [&](float x, float y) { return add_reals(x, y); });
  }
  bool add_any(const HostTensor& a, const HostTensor& b, size_t first, size_t end) {
    const ElementType& a_type = element_type(a.type);
    const ElementType& b_type = element_type(b.type);
    for (size_t index = first; index < end; ++index) {
      if (a_type.family == ElementType::kString) {
        count_element(a.strings[index] != b.strings[index]);
        continue;
      }
      const double x = a_type.read(a.bytes.data(), index);
      const double y = b_type.read(b.bytes.data(), index);
      if (is_real(a_type) || is_real(b_type)) {
        if (!add_reals(x, y)) return false;
        continue;
      }
      // A double drops the last bits of a 64-bit hash.
      const bool are_wide = a_type.bits == 64 && b_type.bits == 64;
      count_element(x != y || (are_wide && a.bytes.compare(8 * index, 8, b.bytes, 8 * index, 8) != 0));
      ordinary_.add(x, y);
    }
    return true;
  }

  void count_element(bool differs) {
    ++counted_;
    unequal_ += differs ? 1 : 0;
  }

  bool add_reals(double a, double b) {
    const bool are_large = std::min(std::abs(a), std::abs(b)) >= kLeastMask && a * b > 0;
    if ((std::isnan(a) && std::isnan(b)) || (are_large && is_extreme(a) && is_extreme(b))) {
      ++masked_;
      return true;
    }
    if (!std::isfinite(a) || !std::isfinite(b)) return false;
    (are_large ? large_ : ordinary_).add(a, b);
    return true;
  }

  ErrorSums ordinary_, large_;
  uint64_t counted_ = 0, unequal_ = 0, masked_ = 0;
  bool is_discrete_ = true;
};

/// For each of `a`, the position of its twin in `b`, or the size of `b`.
std::vector<size_t> pair_outputs(const std::vector<NamedTensors>& a, const std::vector<NamedTensors>& b) {
  std::vector<size_t> twins;
  for (size_t position = 0; position < a.size(); ++position) {
    const bool is_in_place = position < b.size() && b[position].name == a[position].name;
    const auto named =
        is_in_place
            ? position
            : static_cast<size_t>(std::ranges::find(b, a[position].name, &NamedTensors::name) - b.begin());
    const bool by_position = named == b.size() && position < b.size() &&
                             std::ranges::count(a, b[position].name, &NamedTensors::name) == 0;
    twins.push_back(by_position ? position : named);
  }
  return twins;
}

}  // namespace

struct OutputComparison::Output {
  std::string name;
  std::string mismatch;
  OutputComparer reals, others;  ///< the keys of a map are no part of its values' norm

  void add(const NamedTensors& a, const NamedTensors& b, const Padding& padding) {
    if (a.tensors.size() != b.tensors.size()) mismatch = "lengths differ";
    for (size_t which = 0; which < a.tensors.size() && mismatch.empty(); ++which) {
      const bool is_real = element_type(a.tensors[which].type).family == ElementType::kFloat;
      mismatch = (is_real ? reals : others).add(a.tensors[which], b.tensors[which], padding);
    }
  }

  OutputDifference finish() {
    if (!mismatch.empty()) return {name, mismatch};
    const OutputDifference of_reals = reals.finish(name);
    const OutputDifference of_others = others.finish(name);
    return of_others.size() > 0 || of_reals.is_discrete ? of_others : of_reals;
  }
};

OutputComparison::OutputComparison() = default;
OutputComparison::~OutputComparison() = default;

void OutputComparison::add(const std::vector<NamedTensors>& a, const std::vector<NamedTensors>& b,
                           const std::vector<Padding>& padding, const std::string& sample) {
  const std::vector<size_t> twins = pair_outputs(a, b);
  if (outputs_.empty()) {
    std::vector<bool> has_twin(b.size() + 1);
    for (size_t at = 0; at < a.size(); ++at) {
      outputs_.push_back({a[at].name, twins[at] == b.size() ? "only side A has it" : ""});
      has_twin[twins[at]] = true;
    }
    for (size_t at = 0; at < b.size(); ++at) {
      if (!has_twin[at]) outputs_.push_back({b[at].name, "only side B has it"});
    }
  }
  for (size_t at = 0; at < a.size(); ++at) {
    Output& output = outputs_[at];
    if (!output.mismatch.empty()) continue;
    output.add(a[at], b[twins[at]], padding.empty() ? Padding() : padding[twins[at]]);
    if (!output.mismatch.empty() && !sample.empty()) output.mismatch += ", on " + sample;
  }
}

std::vector<OutputDifference> OutputComparison::finish() {
  std::vector<OutputDifference> differences;
  for (Output& output : std::exchange(outputs_, {})) differences.push_back(output.finish());
  return differences;
}

}  // namespace ortprof
