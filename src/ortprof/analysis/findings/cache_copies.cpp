#include <fmt/format.h>

#include <algorithm>

#include "ortprof/analysis/findings/rules.hpp"
#include "ortprof/base/text.hpp"

namespace ortprof {
namespace {

/// Whether `after` is `before` with one more place along one axis, which had several.
bool is_one_longer(const Dims& before, const Dims& after) {
  if (before.size() < 3 || before.size() != after.size()) return false;
  int longer = 0;
  for (size_t axis = 0; axis < before.size(); ++axis)
    longer += after[axis] == before[axis] ? 0 : after[axis] == before[axis] + 1 && before[axis] > 1 ? 1 : 2;
  return longer == 1;
}

}  // namespace

std::optional<Finding> rules::cache_copies(const Evidence& evidence) {
  if (evidence.phase() != Phase::kDecode) return std::nullopt;
  const auto copying = [&](std::string_view op) {
    return evidence.select([&](const Node& node, const Row& row) {
      const Shapes& shapes = evidence.profile.shapes[row.shapes];
      return contains(node.op, op) && std::ranges::any_of(shapes.outputs, [&](const TensorShape& present) {
               return std::ranges::any_of(shapes.inputs, [&](const TensorShape& past) {
                 return is_one_longer(past.dims, present.dims);
               });
             });
    });
  };
  if (const Suspects joins = copying("Concat"); joins.share >= 0.02)
    return joins.finding(fmt::format("Each step copies the whole cache to add one token, in {}. That takes "
                                     "{}, and grows with the cache.",
                                     count_of(joins.names.size(), "Concat node"), joins.cost()),
                         "If onnxruntime-genai's builder knows the architecture, export with that. Its "
                         "attention writes into one buffer: past_present_share_buffer.");
  // These copy within their other work, so only a part of their time is at stake.
  const Suspects attention = copying("GroupQueryAttention");
  if (attention.share < 0.1) return std::nullopt;
  return attention.finding(
      fmt::format("Attention copies the whole cache in each step, since its past and present are two "
                  "buffers. With its other work it takes {}.",
                  attention.cost()),
      "Set search.past_present_share_buffer to true in genai_config.json, or bind one buffer as both.");
}

}  // namespace ortprof
