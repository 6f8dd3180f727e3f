#include "ortprof/analysis/findings/rules.hpp"

namespace ortprof {

namespace {

bool converts(std::string_view op) { return op == "QuantizeLinear" || op == "DequantizeLinear"; }

/// The nearest operator in one direction that is not a change of layout or an activation.
std::string_view neighbour(const Evidence& evidence, uint32_t node, int step) {
  int offset = step;
  while (is_one_of(evidence.op_near(node, offset), {"ReorderInput", "ReorderOutput", "Relu", "Clip"}) &&
         offset * step < 4)
    offset += step;
  return evidence.op_near(node, offset);
}

bool is_wrapped(const Evidence& evidence, uint32_t node) {
  const std::string_view op = evidence.op_near(node, 0);
  return !converts(op) && !op.starts_with("Reorder") && neighbour(evidence, node, -1) == "DequantizeLinear" &&
         neighbour(evidence, node, 1) == "QuantizeLinear";
}

}  // namespace

std::optional<Finding> rules::unfused_qdq(const Evidence& evidence) {
  const size_t wrapped = evidence
                             .select([&](const Node& node, const Row& row) {
                               return is_cpu(node) && is_wrapped(evidence, row.node);
                             })
                             .names.size();
  if (wrapped == 0) return std::nullopt;
  const Suspects suspects = evidence.select([&](const Node& node, const Row& row) {
    return is_wrapped(evidence, row.node) ||
           (converts(node.op) && (is_wrapped(evidence, row.node + 1) || is_wrapped(evidence, row.node - 1)));
  });
  if (suspects.share < 0.15) return std::nullopt;
  const bool is_signed =
      evidence
          .select([&](const Node& node, const Row& row) {
            const std::vector<TensorShape>& outputs = evidence.profile.shapes[row.shapes].outputs;
            return node.op == "QuantizeLinear" && !outputs.empty() && outputs.front().type == "uint8";
          })
          .calls == 0;
  Finding finding = suspects.finding(
      fmt::format("ORT did not fuse {} with the DequantizeLinear and QuantizeLinear around it. Running in "
                  "float, with the conversions, takes {}.",
                  count_of(wrapped, "operator"), suspects.cost()),
      is_signed ? "Quantise with uint8 activations, and leave out the operators that have no integer kernel."
                : "Leave the operators that have no integer kernel out of the quantisation.");
  finding.python =
      "from onnxruntime import quantization as q; q.quantize_static(float_model, new_model, "
      "calibration_reader, "
      R"(activation_type=q.QuantType.QUInt8, op_types_to_quantize=["Conv", "MatMul", "Add"]))";
  SessionSettings& fusing = finding.settings.emplace(evidence.settings);
  if (fusing.opt_level <= OptLevel::kBasic) fusing.opt_level = OptLevel::kAll;
  if (fusing.config.contains("session.disable_quant_qdq")) fusing.config["session.disable_quant_qdq"] = "0";
  if (fusing != evidence.settings) finding.advice = "These settings keep ORT from fusing them.";
  return finding;
}

}  // namespace ortprof
