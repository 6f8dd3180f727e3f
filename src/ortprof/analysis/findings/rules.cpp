#include "ortprof/analysis/findings/rules.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>

#include "ortprof/profile/session_settings.hpp"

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
    {FindingCode::kPadding, rules::padding},
    {FindingCode::kCostlyBatch, rules::costly_batch},
    {FindingCode::kWeightsAsInputs, rules::weights_as_inputs},
    {FindingCode::kWeightDequantised, rules::weight_dequantised},
    {FindingCode::kNbitsLevel, rules::nbits_level},
    {FindingCode::kZipmap, rules::zipmap},
    {FindingCode::kParallelMode, rules::parallel_mode},
    {FindingCode::kIdleGaps, rules::idle_gaps},
    {FindingCode::kOptimizerOff, rules::optimizer_off},
});

constexpr auto kProgramRules = std::to_array<Rule>({
    {FindingCode::kSessionRebuilt, rules::session_rebuilt},
    {FindingCode::kPoolsCompete, rules::pools_compete},
    {FindingCode::kArenaOff, rules::arena_off},
});

/// Of several remedies, the best has the least product of peak memory and time.
void add_trials_of(Finding& finding, const Evidence& evidence) {
  std::vector<RemedyTrial>& trials = finding.other_trials;
  std::ranges::copy_if(evidence.report.trials, std::back_inserter(trials),
                       [&](const RemedyTrial& trial) { return trial.code == finding.code; });
  if (trials.empty()) return;
  std::ranges::stable_sort(trials, {}, [](const RemedyTrial& trial) {
    return std::pair(!trial.helped(), static_cast<double>(trial.peak_bytes) / std::min(trial.speedup, 1.0));
  });
  finding.trial = trials.front();
  trials.erase(trials.begin());
  for (const SessionSettings& other : finding.alternatives) {
    if (join_for_shell(to_flags(other, evidence.settings)) != finding.trial->flags) continue;
    finding.settings = other;
    finding.advice =
        "Of the remedies that were measured, this saves the most memory for the time that it costs.";
  }
}

void complete(Finding& finding, const Evidence& evidence) {
  add_trials_of(finding, evidence);
  if (finding.settings == evidence.settings) finding.settings.reset();
  if (finding.settings) {
    spell_remedy(*finding.settings, evidence.session, finding);
  } else if (finding.flags.empty()) {
    finding.flags = evidence.phase() == Phase::kNone ? "diff OLD.onnx NEW.onnx"
                                                     : "diff OLD/ NEW/";  // the remedy is another model
  }
}

std::vector<Finding> apply_rules(const Report& report, std::span<const Rule> rules = kRules) {
  const Evidence evidence(report);
  std::vector<Finding> findings;
  for (const Rule& rule : rules) {
    std::optional<Finding> finding = rule.apply(evidence);
    if (!finding) continue;
    finding->code = rule.code;
    complete(*finding, evidence);
    // One remedy needs one finding.
    const auto has_its_remedy = [&](const Finding& other) {
      return finding->settings && other.settings == finding->settings;
    };
    if (std::ranges::none_of(findings, has_its_remedy)) findings.push_back(std::move(*finding));
  }
  return findings;
}

/// Of each code, the one with the most time at stake in all runs together. They are in that order.
std::vector<Finding> findings_of_parts(const Report& report) {
  std::multimap<double, Finding, std::greater<>> by_stake;
  for (const Report* part : report.parts_or_whole()) {
    for (Finding finding : apply_rules(*part)) {
      // No remedy pays in a session that takes next to none of a program's time.
      const double all_us = report.latency_us.mean * static_cast<double>(report.runs.counted);
      if (report.profile->program && finding.code != FindingCode::kProviderFallback &&
          part->sessions.front().total_us < 0.03 * all_us)
        continue;
      if (part != &report) finding.message.insert(0, "In " + part->part_name + ": ");
      by_stake.emplace(
          finding.time_at_stake_us * static_cast<double>(std::max<size_t>(part->runs.counted, 1)),
          std::move(finding));
    }
  }
  std::vector<Finding> findings;
  for (auto& [stake, finding] : by_stake) {
    if (std::ranges::count(findings, finding.code, &Finding::code) == 0)
      findings.push_back(std::move(finding));
  }
  return findings;
}

bool is_ruled_out(const Finding& finding) { return finding.trial && finding.trial->rules_out(); }

}  // namespace

std::vector<Finding> find_causes(const Report& report, size_t most) {
  std::vector<Finding> findings = findings_of_parts(report);
  if (report.profile->is_recorded() || report.measured() != nullptr) {
    // How the program uses its sessions comes first, and leaves room for what is in them.
    const std::vector<Finding> of_program = apply_rules(report, kProgramRules);
    findings.insert(findings.begin(), of_program.begin(), of_program.end());
    if (most != SIZE_MAX && of_program.size() + 2 > most) most = of_program.size() + 2;
    const auto fallback = std::ranges::find(findings, FindingCode::kProviderFallback, &Finding::code);
    if (fallback != findings.end() && report.profile->is_recorded())
      std::rotate(findings.begin(), fallback, fallback + 1);
  }
  std::erase_if(findings, is_ruled_out);
  findings.resize(std::min(findings.size(), most));
  return findings;
}

std::vector<Finding> find_ruled_out(const Report& report) {
  std::vector<Finding> findings = findings_of_parts(report);
  if (report.measured() != nullptr)
    std::ranges::move(apply_rules(report, kProgramRules), std::back_inserter(findings));
  std::erase_if(findings, std::not_fn(is_ruled_out));
  return findings;
}

}  // namespace ortprof
