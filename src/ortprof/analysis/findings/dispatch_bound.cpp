#include <algorithm>

#include "ortprof/analysis/findings/rules.hpp"
#include "ortprof/profile/ort_names.hpp"

namespace ortprof {

std::optional<Finding> rules::dispatch_bound(const Evidence& evidence) {
  // By size, not by time, which ORT's profiler inflates for just these nodes.
  const auto is_small = [](const TensorShape& tensor) { return element_count(tensor.dims) <= 256; };
  // Their weights are prepacked, and so missing from the shapes.
  const auto hides_weights = [](const Node& node, const Row& row) {
    return row.bytes ? *row.bytes > 8192 * row.calls_per_run
                     : contains_any(node.op, {"MatMul", "Gemm", "Conv", "LSTM", "GRU"});
  };
  const Suspects tiny = evidence.select([&](const Node& node, const Row& row) {
    const Shapes& shapes = evidence.profile.shapes[row.shapes];
    return !node.partition && !hides_weights(node, row) && !is_control_flow(node.op) &&
           !shapes.outputs.empty() && std::ranges::all_of(shapes.outputs, is_small) &&
           std::ranges::all_of(shapes.inputs, is_small) && row.typical_us / row.calls_per_run < 25;
  });
  const bool is_exact = evidence.is_measured && evidence.report.node_instrument == Instrument::kProbe;
  if (tiny.calls < 100 || tiny.us < (is_exact ? 0.25 : 0.75) * evidence.report.node_totals.typical_nodes_us())
    return std::nullopt;

  Finding finding = tiny.finding(
      fmt::format("{} calls on tiny tensors take {}. Nearly all of that is the cost of calling a node.",
                  format_count(tiny.calls), tiny.cost()),
      "Give each run more to do with a larger batch, or export fewer and larger operators.");
  finding.flags = "--dim BATCH=1,4,16";
  finding.python =
      "session.run(None, {name: numpy.concatenate([feeds[name] for feeds in requests]) for name in "
      "requests[0]})";
  SessionSettings& fewer = finding.settings.emplace(evidence.settings);
  if (fewer.opt_level <= OptLevel::kBasic) {
    finding.advice = "ORT's optimiser fuses and folds such nodes.";
    fewer.opt_level = OptLevel::kAll;
  } else if (evidence.is_measured && !evidence.session.dims.empty() &&
             std::ranges::count(evidence.profile.nodes, "Shape", &Node::op) > 0) {
    finding.advice =
        "If the input sizes never change, fix them, and ORT folds the nodes that compute shapes.";
    fewer.fixed_dims.insert(evidence.session.dims.begin(), evidence.session.dims.end());
  }
  return finding;
}

}  // namespace ortprof
