#include "ortprof/analysis/findings/rules.hpp"
#include "ortprof/profile/ort_names.hpp"

namespace ortprof {

std::optional<Finding> rules::layout_changes(const Evidence& evidence) {
  const auto reorders = [](const Node& node, const Row&) {
    return node.op == "ReorderInput" || node.op == "ReorderOutput";
  };
  // No export avoids a Transpose that ORT added. In a trace, those have the names that it makes up.
  const Suspects changes = evidence.select([&](const Node& node, const Row& row) {
    const bool is_added =
        node.origin.mapping == Mapping::kInserted ||
        (node.origin.mapping == Mapping::kUnknown && without_token(node.name) == "Transpose");
    return is_cpu(node) && ((node.op == "Transpose" && !is_added) || reorders(node, row));
  });
  // One pair, into the blocked layout and out again, is what any Conv pays.
  const Suspects reordering = evidence.select(reorders);
  const double conv_us = evidence.select([](const Node& node, const Row&) { return node.op == "Conv"; }).us;
  const bool by_ort = reordering.names.size() >= 4 && reordering.share >= 0.05 && reordering.us > conv_us / 2;
  if (!by_ort && changes.share - reordering.share < 0.2) return std::nullopt;
  if (!by_ort && evidence.settings.opt_level != OptLevel::kNone &&
      evidence.select_ops({"Conv", "FusedConv", "ConvTranspose"}).calls == 0)
    return std::nullopt;
  Finding finding = changes.finding(fmt::format("Changing the layout of tensors, in {}, takes {}.",
                                                count_of(changes.names.size(), "node"), changes.cost()),
                                    "Export the model in the layout that its operators want: NCHW for Conv, "
                                    "as with tf2onnx's --inputs-as-nchw.");
  finding.settings = evidence.settings;
  if (by_ort) {
    finding.advice =
        "ORT converts to its blocked layout and back around each run of Conv nodes. Try without that layout.";
    finding.settings->opt_level = OptLevel::kExtended;
  } else if (evidence.settings.opt_level == OptLevel::kNone) {
    finding.advice = "ORT's optimiser cancels pairs of Transpose nodes.";
    finding.settings->opt_level = OptLevel::kAll;
  }
  return finding;
}

}  // namespace ortprof
