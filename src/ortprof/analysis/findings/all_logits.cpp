#include <fmt/format.h>

#include <algorithm>

#include "ortprof/analysis/findings/rules.hpp"
#include "ortprof/base/text.hpp"

namespace ortprof {

std::optional<Finding> rules::all_logits(const Evidence& evidence) {
  if (evidence.phase() != Phase::kPrefill) return std::nullopt;
  // The head is the last product, and widens the hidden state to the vocabulary.
  const Row* head = nullptr;
  for (const Row& row : evidence.report.node_rows) {
    if (contains_any(evidence.profile.nodes[row.node].op, {"MatMul", "Gemm"}) &&
        (head == nullptr || row.node > head->node))
      head = &row;
  }
  if (head == nullptr || head->share < 0.02) return std::nullopt;
  const auto& [inputs, outputs] = evidence.profile.shapes[head->shapes];
  if (inputs.empty() || outputs.empty() || outputs.front().dims.size() < 2 || inputs.front().dims.empty())
    return std::nullopt;
  const Dims& logits = outputs.front().dims;
  const int64_t positions = logits.end()[-2];
  if (positions < 2 || logits.back() < inputs.front().dims.back()) return std::nullopt;

  const Suspects suspects = evidence.select([&](const Node&, const Row& row) { return &row == head; });
  return suspects.finding(fmt::format("The head computes logits for all {} positions of the prompt, and only "
                                      "the last are used. It takes {}, and gives {} numbers.",
                                      format_count(static_cast<double>(positions)), suspects.cost(),
                                      format_count(element_count(logits))),
                          "Export with onnxruntime-genai's builder and --extra_options prune_lm_head=true, "
                          "or with an input logits_to_keep.");
}

}  // namespace ortprof
