#include "ortprof/analysis/findings/rules.hpp"

namespace ortprof {

std::optional<Finding> rules::optimizer_off(const Evidence& evidence) {
  const OptLevel level = evidence.settings.opt_level;
  if (level >= OptLevel::kLayout || evidence.report.providers.size() != 1 ||
      evidence.report.providers.front().provider != kCpuProvider)
    return std::nullopt;
  // A model that was saved after optimisation is rightly loaded without it.
  if (evidence.select_ops({"ReorderOutput"}).calls > 0 ||
      (level < OptLevel::kExtended &&
       evidence.select_ops({"FusedConv", "FusedGemm", "FusedMatMul", "BiasGelu", "SkipLayerNormalization"})
               .calls > 0))
    return std::nullopt;
  const Suspects suspects =
      level == OptLevel::kExtended
          ? evidence.select_ops({"Conv", "FusedConv"})
          : evidence.select_ops({"Conv", "BatchNormalization", "Erf", "Pow", "Div", "Mul", "ReduceMean",
                                 "Sub", "Add", "MatMulInteger", "Cast"});
  if (suspects.share < (level == OptLevel::kExtended ? 0.3 : 0.15)) return std::nullopt;
  Finding finding = suspects.finding(fmt::format("Graph optimisation stops at the level {}. Nodes that a "
                                                 "higher level fuses or lays out anew take {}.",
                                                 to_string(level), suspects.cost()),
                                     "Let ORT optimise the graph in full.");
  finding.settings = evidence.settings;
  finding.settings->opt_level = OptLevel::kAll;
  return finding;
}

}  // namespace ortprof
