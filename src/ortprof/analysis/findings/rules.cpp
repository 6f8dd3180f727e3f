#include "ortprof/analysis/findings/rules.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

namespace ortprof {
namespace {

struct Rule {
  std::string_view code;
  std::optional<Finding> (*apply)(const Evidence&);
};
constexpr auto kRules = std::to_array<Rule>({
    {"provider-fallback", rules::provider_fallback},
    {"host-device-copies", rules::host_device_copies},
    {"many-partitions", rules::many_partitions},
    {"slow-integer-ops", rules::slow_integer_ops},
    {"unfused-qdq", rules::unfused_qdq},
    {"fp16-casts", rules::fp16_casts},
    {"denormals", rules::denormals},
    {"layout-changes", rules::layout_changes},
    {"unfused-attention", rules::unfused_attention},
    {"dispatch-bound", rules::dispatch_bound},
    {"too-many-threads", rules::too_many_threads},
    {"threads-do-not-help", rules::threads_do_not_help},
    {"slow-new-shapes", rules::slow_new_shapes},
    {"slow-start", rules::slow_start},
    {"memory-held", rules::memory_held},
    {"profiler-distortion", rules::profiler_distortion},
});

void complete(Finding& finding, const Evidence& evidence) {
  if (finding.settings == evidence.settings) finding.settings.reset();
  if (finding.settings) {
    finding.flags = join_for_shell(to_flags(*finding.settings, evidence.settings));
    finding.python = fmt::format("{}", fmt::join(to_python(*finding.settings, evidence.settings), "; "));
    finding.cpp = fmt::format("{}", fmt::join(to_cpp(*finding.settings, evidence.settings), " "));
  } else if (finding.flags.empty()) {
    finding.flags = "diff OLD.onnx NEW.onnx";  // the remedy is another model
  }
  if (evidence.measurement == nullptr) return;
  const auto& trials = evidence.measurement->remedy_trials;
  if (const auto trial = std::ranges::find(trials, finding.code, &RemedyTrial::code); trial != trials.end())
    finding.trial = *trial;
}

}  // namespace

std::vector<Finding> find_causes(const Report& report, size_t most) {
  const Evidence evidence(report);
  std::vector<Finding> findings;
  for (const Rule& rule : kRules) {
    std::optional<Finding> finding = rule.apply(evidence);
    if (!finding) continue;
    finding->code = rule.code;
    complete(*finding, evidence);
    findings.push_back(std::move(*finding));
  }
  std::ranges::stable_sort(findings, std::greater(), &Finding::time_at_stake_us);
  findings.resize(std::min(findings.size(), most));
  return findings;
}

}  // namespace ortprof
