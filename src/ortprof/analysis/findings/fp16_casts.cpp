#include "ortprof/analysis/findings/rules.hpp"
#include "ortprof/profile/ort_names.hpp"

namespace ortprof {

std::optional<Finding> rules::fp16_casts(const Evidence& evidence) {
  const Suspects casts = evidence.select([](const Node& node, const Row&) {
    return node.op == "Cast" && is_cpu(node) && is_inserted_cast(node.name);
  });
  if (casts.share < 0.005) return std::nullopt;
  Finding finding = casts.finding(fmt::format("The CPU has no float16 kernel for some nodes, so ORT added "
                                              "{}. They take {}, and the work is in float32 anyway.",
                                              count_of(casts.names.size(), "cast"), casts.cost()),
                                  "On a CPU, use the float32 model.");
  finding.python = R"(session = ort.InferenceSession("model_fp32.onnx"))";
  return finding;
}

}  // namespace ortprof
