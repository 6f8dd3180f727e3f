#include "ortprof/graph/inputs/input_spec.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "ortprof/base/files.hpp"
#include "ortprof/graph/tensors/element_type.hpp"

namespace ortprof {
namespace {

std::string describe_values(const InputSpec& input) {
  const Fill& fill = input.fill;
  if (!input.files.empty()) return "from " + Path(input.files.front()).filename().string();
  if (element_type(input.type).family == ElementType::kString)
    return fill.text.empty() ? "random words" : fmt::format("{:?}", fill.text);
  if (fill.kind == Fill::kRandom)
    return fmt::format("random {}..{}", fill.numbers.front(), fill.numbers.back());
  if (fill.kind == Fill::kRamp) return fmt::format("counting from {}", fill.numbers.front());
  return fmt::format("{}{}", fill.numbers.size() == 1 && element_count(input.shape) > 1 ? "all " : "",
                     fmt::join(fill.numbers, ","));
}

}  // namespace

InputSummary summarize(const InputSpec& input) {
  std::string type(element_type(input.type).name);
  if (input.container == Container::kSequence) type = fmt::format("seq({})", type);
  if (input.container == Container::kMap)
    type = fmt::format("map({},{})", element_type(input.key_type).name, type);
  return {input.name, type, input.shape, describe_values(input)};
}

}  // namespace ortprof
