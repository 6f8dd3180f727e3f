#include "ortprof/graph/inputs/input_values.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/text.hpp"

namespace ortprof {
namespace {

constexpr size_t kSequenceLength = 3;

Fill all(double value) { return {Fill::kRepeat, {value}, ""}; }
Fill between(double least, double greatest) { return {Fill::kRandom, {least, greatest}, ""}; }

double length_for(const ModelInput& input, const ChosenShapes& sizes) {
  const auto total = static_cast<double>(sizes.past + sizes.length);
  if (input.named({"min"})) return 1;
  if (input.named({"max"})) return total + 16;  // of generated text
  if (input.named({"past"})) return static_cast<double>(sizes.past);
  if (input.name == "seqlens_k") return total - 1;  // as GroupQueryAttention defines it
  return input.named({"total"}) ? total : static_cast<double>(sizes.length);
}

double sample_rate_for(const ModelInput& input) {
  constexpr double kSpeech = 16000;
  const std::vector<double>& offered = input.hints.compared_with;
  return offered.empty() || std::ranges::count(offered, kSpeech) > 0 ? kSpeech : offered.front();
}

HostTensor generate_tensor(const InputSpec& input, int type_code, const Dims& shape, const Fill& fill,
                           std::mt19937_64& random) {
  constexpr auto kWords =
      std::to_array<std::string_view>({"the", "model", "reads", "each", "word", "of", "this", "text"});
  HostTensor tensor = HostTensor::allocate(type_code, shape, "input " + input.name);
  const ElementType& type = element_type(type_code);
  const size_t row = shape.empty() ? 1 : static_cast<size_t>(shape.back());
  for (size_t index = 0, count = tensor.size(); index < count; ++index) {
    // The standard fixes the engine's output, but not that of its distributions.
    const double unit = static_cast<double>(random() >> 11) * 0x1p-53;
    if (type.family == ElementType::kString) {
      tensor.strings[index] = fill.kind == Fill::kRamp ? std::to_string(index)
                              : fill.text.empty()
                                  ? std::string(kWords[static_cast<size_t>(unit * kWords.size())])
                                  : fill.text;
      continue;
    }
    double value = fill.numbers[fill.kind == Fill::kRepeat ? index % fill.numbers.size() : 0];
    if (fill.kind == Fill::kRamp) value += static_cast<double>(index % row);
    if (fill.kind == Fill::kRandom) {
      const double span = fill.numbers.back() - value;
      value += type.family == ElementType::kFloat || type.family == ElementType::kComplex
                   ? unit * span
                   : std::floor(unit * (span + 1));
    }
    type.write(tensor.bytes.data(), index, value);
  }
  return tensor;
}

}  // namespace

Fill choose_fill(const ModelInput& input, const ChosenShapes& sizes, std::optional<double> timid) {
  const ElementType& type = element_type(input.type);
  const InputHints& hints = input.hints;
  const double last_row = std::min(type.highest(), static_cast<double>(hints.table_rows.value_or(100) - 1));
  if (timid && type.family == ElementType::kString) return {Fill::kRepeat, {}, "1"};
  if (timid && type.is_integer() && !hints.table_rows && input.purpose != Purpose::kSampleRate &&
      !input.named({"mask"}))
    return all(*timid);
  switch (input.purpose) {
    case Purpose::kMask: return all(1);
    case Purpose::kSegments:
    case Purpose::kState: return all(0);
    case Purpose::kPositions:
      if (hints.table_rows && sizes.past + sizes.length > *hints.table_rows) return between(0, last_row);
      return {Fill::kRamp, {static_cast<double>(sizes.past)}, ""};
    case Purpose::kIndex: return between(std::min(static_cast<double>(hints.first_row), last_row), last_row);
    case Purpose::kLengths: return all(length_for(input, sizes));
    case Purpose::kSampleRate: return all(sample_rate_for(input));
    case Purpose::kSetting: return all(hints.is_count && type.is_integer() ? 10 : 1);
    default: return type.is_integer() ? between(type.lowest(), type.highest()) : between(0, 1);
  }
}

Fill given_fill(const InputValue& value, const ModelInput& input) {
  const ElementType& type = element_type(input.type);
  if (type.family == ElementType::kString) {
    return {Fill::kRepeat,
            {},
            value.text.empty() ? fmt::format("{}", fmt::join(value.numbers, ",")) : value.text,
            true};
  }
  if (value.numbers.empty())
    fail<UsageError>("--value for {}: give a number, a list such as 1,2,3, or a range such as 0..9.",
                     input.name);
  for (const double number : value.numbers) {
    if (!type.holds(number))
      fail("--value for {}: {} does not fit its type, {}.", input.name, number, type.name);
  }
  return {value.is_range ? Fill::kRandom : Fill::kRepeat, value.numbers, "", true};
}

std::vector<HostTensor> generate(const InputSpec& input) {
  std::mt19937_64 random(input.seed);
  std::vector<HostTensor> tensors;
  if (input.container == Container::kMap)
    tensors.push_back(generate_tensor(input, input.key_type, input.shape, {Fill::kRamp, {0}, ""}, random));
  for (size_t item = 0; item < (input.container == Container::kSequence ? kSequenceLength : 1); ++item) {
    tensors.push_back(generate_tensor(input, input.type, input.shape, input.fill, random));
  }
  return tensors;
}

}  // namespace ortprof
