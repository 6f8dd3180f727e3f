#include "ortprof/analysis/findings/rules.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

namespace ortprof {
namespace {

struct Rule {
  FindingCode code;
  std::optional<Finding> (*apply)(const Evidence&);
};
constexpr auto kRules = std::to_array<Rule>({
    {FindingCode::kProviderFallback, rules::provider_fallback},
    {FindingCode::kHostDeviceCopies, rules::host_device_copies},
    {FindingCode::kManyPartitions, rules::many_partitions},
    {FindingCode::kSlowIntegerOps, rules::slow_integer_ops},
    {FindingCode::kUnfusedQdq, rules::unfused_qdq},
    {FindingCode::kFp16Casts, rules::fp16_casts},
    {FindingCode::kAllLogits, rules::all_logits},
    {FindingCode::kCacheCopies, rules::cache_copies},
    {FindingCode::kDenormals, rules::denormals},
    {FindingCode::kLayoutChanges, rules::layout_changes},
    {FindingCode::kUnfusedAttention, rules::unfused_attention},
    {FindingCode::kDispatchBound, rules::dispatch_bound},
    {FindingCode::kTooManyThreads, rules::too_many_threads},
    {FindingCode::kThreadsDoNotHelp, rules::threads_do_not_help},
    {FindingCode::kSlowNewShapes, rules::slow_new_shapes},
    {FindingCode::kSlowStart, rules::slow_start},
    {FindingCode::kMemoryHeld, rules::memory_held},
    {FindingCode::kProfilerDistortion, rules::profiler_distortion},
});

constexpr auto kProgramRules = std::to_array<Rule>({
    {FindingCode::kSessionRebuilt, rules::session_rebuilt},
    {FindingCode::kPoolsCompete, rules::pools_compete},
    {FindingCode::kArenaOff, rules::arena_off},
});

void complete(Finding& finding, const Evidence& evidence) {
  if (finding.settings == evidence.settings) finding.settings.reset();
  if (finding.settings) {
    spell_remedy(*finding.settings, evidence.session, finding);
  } else if (finding.flags.empty()) {
    finding.flags = evidence.phase() == Phase::kNone ? "diff OLD.onnx NEW.onnx"
                                                     : "diff OLD/ NEW/";  // the remedy is another model
  }

  const auto& trials = evidence.report.trials;
  if (const auto trial = std::ranges::find(trials, finding.code, &RemedyTrial::code); trial != trials.end())
    finding.trial = *trial;
}

std::vector<Finding> apply_rules(const Report& report, std::span<const Rule> rules = kRules) {
  const Evidence evidence(report);
  std::vector<Finding> findings;
  for (const Rule& rule : rules) {
    std::optional<Finding> finding = rule.apply(evidence);
    if (!finding) continue;
    finding->code = rule.code;
    complete(*finding, evidence);
    findings.push_back(std::move(*finding));
  }
  return findings;
}

/// Of each code, the one with the most time at stake in all runs together.
std::vector<Finding> findings_of_parts(const Report& report) {
  std::vector<Finding> findings;
  for (const Report& part : report.parts) {
    for (Finding finding : apply_rules(part)) {
      // No remedy pays in a session that takes next to none of a program's time.
      const double all_us = report.latency_us.mean * static_cast<double>(report.runs.counted);
      if (report.profile->program && finding.code != FindingCode::kProviderFallback &&
          part.sessions.front().total_us < 0.03 * all_us)
        continue;
      finding.message.insert(0, "In " + part.part_name + ": ");
      finding.time_at_stake_us *=
          static_cast<double>(part.runs.counted) / static_cast<double>(report.runs.counted);
      const auto known = std::ranges::find(findings, finding.code, &Finding::code);
      if (known == findings.end()) {
        findings.push_back(std::move(finding));
      } else if (finding.time_at_stake_us > known->time_at_stake_us) {
        *known = std::move(finding);
      }
    }
  }
  return findings;
}

}  // namespace

std::vector<Finding> find_causes(const Report& report, size_t most) {
  std::vector<Finding> findings = report.parts.empty() ? apply_rules(report) : findings_of_parts(report);
  std::ranges::stable_sort(findings, std::greater(), &Finding::time_at_stake_us);
  if (report.profile->is_recorded() || report.generation) {
    // How the program uses its sessions comes first, and leaves room for what is in them.
    const std::vector<Finding> of_program = apply_rules(report, kProgramRules);
    findings.insert(findings.begin(), of_program.begin(), of_program.end());
    if (most != SIZE_MAX && of_program.size() + 2 > most) most = of_program.size() + 2;
    const auto fallback = std::ranges::find(findings, FindingCode::kProviderFallback, &Finding::code);
    if (fallback != findings.end()) std::rotate(findings.begin(), fallback, fallback + 1);
  }
  findings.resize(std::min(findings.size(), most));
  return findings;
}

}  // namespace ortprof
