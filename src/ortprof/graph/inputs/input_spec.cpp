#include "ortprof/graph/inputs/input_spec.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "ortprof/base/files.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/graph/tensors/element_type.hpp"
#include "ortprof/profile/tensor_file.hpp"
#include "ortprof/profile/tensor_shape.hpp"

namespace ortprof {
namespace {

std::string describe_values(const InputSpec& input) {
  const Fill& fill = input.fill;
  if (!input.files.empty())
    return input.files.front().ends_with(kTensorFileEnding)
               ? "from memory"
               : "from " + Path(input.files.front()).filename().string();
  // Text is the user's data, and so is a list, which may hold its tokens. A summary goes into files that are
  // shared.
  if (element_type(input.type).family == ElementType::kString) {
    if (fill.is_given) return "given text of " + count_of(fill.text.size(), "byte");
    return fill.text.empty() ? "random words" : fmt::format("{:?}", fill.text);
  }
  if (fill.kind == Fill::kRepeat && fill.numbers.size() > 1)
    return count_of(fill.numbers.size(), "given value");
  if (fill.kind == Fill::kRandom)
    return fmt::format("random {}..{}", fill.numbers.front(), fill.numbers.back());
  if (fill.kind == Fill::kRamp) return fmt::format("counting from {}", fill.numbers.front());
  return fmt::format("{}{}", element_count(input.shape) > 1 ? "all " : "", fill.numbers.front());
}

}  // namespace

InputSummary summarize(const InputSpec& input) {
  std::string type(element_type(input.type).name);
  if (input.container == Container::kSequence) type = fmt::format("seq({})", type);
  if (input.container == Container::kMap)
    type = fmt::format("map({},{})", element_type(input.key_type).name, type);
  return {input.name, type, input.shape, describe_values(input)};
}

std::vector<InputSummary> summarize(const std::vector<InputPlan>& samples) {
  std::vector<InputSummary> summaries;
  for (const InputSpec& first : samples.front().inputs) {
    const size_t position = summaries.size();
    InputSummary& summary = summaries.emplace_back(summarize(first));
    summary.smallest = summary.largest = first.shape;
    for (const InputPlan& sample : samples) {
      const InputSpec& input = sample.inputs[position];
      if (input.files != first.files) summary.values = "from " + count_of(samples.size(), "sample");
      for (size_t axis = 0; axis < std::min(input.shape.size(), first.shape.size()); ++axis) {
        summary.smallest[axis] = std::min(summary.smallest[axis], input.shape[axis]);
        summary.largest[axis] = std::max(summary.largest[axis], input.shape[axis]);
      }
    }
    if (summary.smallest == summary.largest) summary.smallest = summary.largest = {};
  }
  return summaries;
}

}  // namespace ortprof
