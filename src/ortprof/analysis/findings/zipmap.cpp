#include "ortprof/analysis/findings/rules.hpp"

namespace ortprof {

std::optional<Finding> rules::zipmap(const Evidence& evidence) {
  const Suspects maps = evidence.select_ops({"ZipMap"});
  if (maps.share < 0.1) return std::nullopt;
  Finding finding =
      maps.finding(fmt::format("ZipMap only turns each row of probabilities into a dictionary, and takes {}.",
                               maps.cost()),
                   "Export without it, and read the probabilities as one array.");
  finding.python = R"(export_options = {"zipmap": False}  # give it to skl2onnx.to_onnx as options)";
  return finding;
}

}  // namespace ortprof
