#include "ortprof/analysis/findings/rules.hpp"

namespace ortprof {

std::optional<Finding> rules::slow_integer_ops(const Evidence& evidence) {
  const Suspects convolutions =
      evidence.select([](const Node& node, const Row&) { return node.op == "ConvInteger" && is_cpu(node); });
  if (convolutions.share < 0.25) return std::nullopt;
  Finding finding =
      convolutions.finding(fmt::format("ConvInteger, which dynamic quantisation makes, takes {}. QLinearConv "
                                       "does the same work much faster, and on some CPUs so does float Conv.",
                                       convolutions.cost()),
                           "Quantise the float model statically, or leave Conv out of dynamic quantisation. "
                           "Then check its accuracy.");
  finding.python =
      "from onnxruntime import quantization as q; "
      "q.quantize_static(float_model, new_model, calibration_reader, activation_type=q.QuantType.QUInt8)";
  return finding;
}

}  // namespace ortprof
