#include "ortprof/experiment/verify.hpp"

#include <algorithm>

#include "ortprof/analysis/diff/ratio.hpp"
#include "ortprof/analysis/findings/rules.hpp"
#include "ortprof/base/fail.hpp"
#include "ortprof/measure/paired_sampling.hpp"

namespace ortprof {
namespace {

RemedyTrial try_remedy(const Finding& finding, const Subject& subject, PairingPlan plan = {.seconds = 1.5}) {
  RemedyTrial trial{.code = finding.code};
  Subject remedied = subject;
  remedied.options.session = finding.settings.value_or(subject.options.session);
  try {
    plan.with_nodes = false;
    const PairedRuns samples = run_in_pairs(subject, remedied, plan);
    const Ratio speedup = ratio_of(samples.values[1], samples.values[0], true);
    const Source& after = samples.profiles[1].sources.back();
    trial = {finding.code,          speedup.value,           speedup.interval.low,
             speedup.interval.high, after.memory.held_bytes, ""};
    if (!outputs_agree(samples.outputs, kOutputTolerance)) trial.failure = "the outputs changed";
  } catch (const Error& error) {
    trial.failure = error.what();
  }
  return trial;
}

}  // namespace

std::vector<RemedyTrial> try_remedies(const Report& report, const Subject& subject) {
  const bool all = subject.options.verify;
  std::vector<RemedyTrial> trials;
  if (const std::optional<Finding> suspicion = suspect_denormal_weights(Evidence(report))) {
    RemedyTrial trial = all ? try_remedy(*suspicion, subject)
                            : try_remedy(*suspicion, subject, {.seconds = 0.1, .deadline_seconds = 0.7});
    constexpr double kClearGain = 1.2;  // where denormals are slow, they are many times as slow
    if (all || (trial.helped() && trial.speedup > kClearGain)) trials.push_back(std::move(trial));
  }
  for (const Finding& finding : report.findings) {
    if (all && finding.settings && std::ranges::count(trials, finding.code, &RemedyTrial::code) == 0)
      trials.push_back(try_remedy(finding, subject));
  }
  return trials;
}

}  // namespace ortprof
