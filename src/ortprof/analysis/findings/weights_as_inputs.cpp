#include "ortprof/analysis/findings/rules.hpp"

namespace ortprof {

std::optional<Finding> rules::weights_as_inputs(const Evidence& evidence) {
  if (evidence.session.weights_as_inputs == 0 || evidence.settings.opt_level == OptLevel::kNone)
    return std::nullopt;
  // A product whose weights were prepacked lists only its other input.
  const Suspects suspects = evidence.select([&](const Node& node, const Row& row) {
    const bool lists_weights =
        evidence.profile.shapes[row.shapes].inputs.size() > 1 && node.origin.producers.size() < 2;
    return node.origin.reads_only_weights || node.op == "BatchNormalization" ||
           (lists_weights &&
            is_one_of(node.op, {"Conv", "FusedConv", "MatMul", "Gemm", "FusedGemm", "LSTM", "GRU"}) &&
            !node.name.ends_with("_nchwc"));
  });
  if (suspects.share < 0.2) return std::nullopt;
  Finding finding =
      suspects.finding(fmt::format("The model lists {} as inputs too, so ORT cannot fold, fuse or prepack "
                                   "them. The nodes that read them take {}.",
                                   count_of(evidence.session.weights_as_inputs, "weight"), suspects.cost()),
                       "Take them out of the inputs, or export with keep_initializers_as_inputs=False.");
  finding.flags = "optimize MODEL -o fast.onnx";
  finding.python =
      "import onnx; model = onnx.load(float_model); weights = {weight.name for weight in "
      "model.graph.initializer}; "
      "[model.graph.input.remove(given) for given in list(model.graph.input) if given.name in weights]; "
      "onnx.save(model, new_model)";
  return finding;
}

}  // namespace ortprof
