#include "ortprof/analysis/findings/rules.hpp"

namespace ortprof {

std::optional<Finding> rules::weight_dequantised(const Evidence& evidence) {
  const Suspects weights = evidence.select([](const Node& node, const Row&) {
    return node.op == "DequantizeLinear" && is_cpu(node) && node.origin.reads_only_weights;
  });
  // The remedy would also undo every integer kernel.
  const Suspects integer = evidence.select([](const Node& node, const Row&) {
    return node.op.starts_with("QLinear") ||
           is_one_of(node.op, {"QGemm", "MatMulNBits", "MatMulIntegerToFloat"});
  });
  if (weights.share < 0.1 || integer.us > weights.us / 2 || evidence.settings.opt_level == OptLevel::kNone)
    return std::nullopt;
  Finding finding = weights.finding(
      fmt::format("Each run turns the same weights into floats again, in {}. That takes {}.",
                  count_of(weights.names.size(), "node"), weights.cost()),
      "Let ORT do that once, as it loads the model. The weights then take the memory of floats.");
  finding.settings = evidence.settings;
  finding.settings->config["session.disable_quant_qdq"] = "1";
  return finding;
}

}  // namespace ortprof
