#include "ortprof/experiment/optimize/recipe.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "ortprof/base/text.hpp"

namespace ortprof {

bool Recipe::is_plain_edit() const {
  return precisions.empty() &&
         std::ranges::all_of(rewrites, [](Rewrite rewrite) { return rewrite < Rewrite::kSlim; });
}

bool is_static(Precision precision) {
  return precision == Precision::kStaticInt8 || precision == Precision::kStaticInt8PerTensor;
}

bool applies_to(Precision precision, const Layer& layer) {
  if (precision <= Precision::kFloat16) return true;
  if (is_static(precision)) return !layer.is_in_subgraph && is_one_of(layer.op, {"Conv", "Gemm", "MatMul"});
  // A dynamically quantised convolution is slower than one in float.
  return precision >= Precision::kWeights8 ? is_one_of(layer.op, {"MatMul", "Gemm"}) : layer.op != "Conv";
}

std::vector<Precision> everywhere(Precision precision, const ModelSurvey& survey) {
  std::vector<Precision> precisions;
  for (const Layer& layer : survey.layers)
    precisions.push_back(applies_to(precision, layer) ? precision : Precision::kFloat);
  if (std::ranges::count(precisions, precision) == 0) precisions.clear();
  return precisions;
}

std::string describe(const Recipe& recipe, const ModelSurvey& survey) {
  constexpr std::array kRewrites{"weights out of the inputs", "MatMulNBits in int8 arithmetic", "no ZipMap",
                                 "onnxslim", "transformer fusion"};
  constexpr std::array kPrecisions{"float",         "float16",
                                   "dynamic int8",  "dynamic int8 per tensor",
                                   "static int8",   "static int8 per tensor",
                                   "8-bit weights", "4-bit weights"};
  std::vector<std::string> parts;
  for (const Rewrite rewrite : recipe.rewrites)
    parts.emplace_back(kRewrites.at(static_cast<size_t>(rewrite)));
  for (size_t step = 1; step <= kPrecisions.size(); ++step) {
    const auto precision = static_cast<Precision>(step % kPrecisions.size());
    const auto count = std::ranges::count(recipe.precisions, precision);
    if (count == 0) continue;
    const char* name = kPrecisions.at(static_cast<size_t>(precision));
    parts.push_back(count == std::ssize(survey.layers) ? name : fmt::format("{} ×{}", name, count));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace ortprof
