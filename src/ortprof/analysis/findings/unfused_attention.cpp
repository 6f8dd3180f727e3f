#include "ortprof/analysis/findings/rules.hpp"

namespace ortprof {

namespace {

/// The nearest matrix product in one direction, or 0. Nodes that only compute shapes may lie between.
int distance_to_product(const Evidence& evidence, uint32_t node, int step) {
  constexpr int kFarthest = 12;
  for (int offset = step; offset * step <= kFarthest; offset += step) {
    if (is_one_of(evidence.op_near(node, offset), {"MatMul", "FusedMatMul"})) return offset;
  }
  return 0;
}

}  // namespace

std::optional<Finding> rules::unfused_attention(const Evidence& evidence) {
  std::vector<bool> in_block(evidence.profile.nodes.size());
  // A layer's weights are a matrix, or prepacked and so missing from its shapes.
  std::vector<bool> takes_two_activations(in_block.size());
  for (const Row& row : evidence.report.node_rows)
    takes_two_activations[row.node] =
        std::ranges::count_if(evidence.profile.shapes[row.shapes].inputs,
                              [](const TensorShape& input) { return input.dims.size() > 2; }) == 2;
  size_t blocks = 0;
  for (const Row& row : evidence.report.node_rows) {
    const std::vector<TensorShape>& scores = evidence.profile.shapes[row.shapes].inputs;
    if (evidence.op_near(row.node, 0) != "Softmax" || scores.empty() || scores.front().dims.size() < 2)
      continue;
    if (element_count(scores.front().dims) < 256) continue;  // too small for any kernel to matter
    const int before = distance_to_product(evidence, row.node, -1);
    const int after = distance_to_product(evidence, row.node, 1);
    if (before == 0 || after == 0 || !takes_two_activations[row.node + before] ||
        !takes_two_activations[row.node + after])
      continue;
    ++blocks;
    for (int offset = before; offset <= after; ++offset)
      in_block[row.node + static_cast<uint32_t>(offset)] = true;
  }
  // On a CPU, the fused operator was slower on every model that was tried.
  const Suspects attention = evidence.select([&](const Node& node, const Row& row) {
    return in_block[row.node] && !is_cpu(node) &&
           (takes_two_activations[row.node] || !contains_any(node.op, {"MatMul", "Gemm"}));
  });
  if (attention.share < 0.2) return std::nullopt;
  Finding finding = attention.finding(
      fmt::format("Attention runs as separate MatMul, Softmax and MatMul nodes in {}, and takes {}.",
                  count_of(blocks, "place"), attention.cost()),
      "Fuse it with ORT's transformer optimiser. If that finds no Attention node, export the model with "
      "plain (eager) attention.");
  finding.python =
      "from onnxruntime.transformers import optimizer; "
      R"(optimizer.optimize_model(float_model, opt_level=0).save_model_to_file(new_model))";
  return finding;
}

}  // namespace ortprof
