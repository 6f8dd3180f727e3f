#include "ortprof/analysis/findings/rules.hpp"

namespace ortprof {

std::optional<Finding> rules::nbits_level(const Evidence& evidence) {
  const Suspects products =
      evidence.select([](const Node& node, const Row&) { return node.op == "MatMulNBits" && is_cpu(node); });
  if (products.share < 0.25 || 2 * size_t{evidence.session.float_nbits_products} < products.names.size())
    return std::nullopt;
  Finding finding = products.finding(
      fmt::format("MatMulNBits takes {}, and computes in float, since its accuracy_level is not 4.",
                  products.cost()),
      "Set accuracy_level=4, which computes in int8 and adds a small error. For genai's builder, that is "
      "int4_accuracy_level=4.");
  finding.flags = "optimize MODEL --input SAMPLES --max-error 2% -o fast.onnx";
  finding.python =
      "from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer; "
      "quantizer = MatMulNBitsQuantizer(float_model, accuracy_level=4); quantizer.process(); "
      "quantizer.model.save_model_to_file(new_model)";
  return finding;
}

}  // namespace ortprof
