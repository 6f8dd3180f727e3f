#include "ortprof/experiment/tune/baseline.hpp"

#include <algorithm>

#include "ortprof/base/fail.hpp"
#include "ortprof/measure/measure.hpp"
#include "ortprof/measure/sweep_points.hpp"
#include "ortprof/profile/provider.hpp"
#include "ortprof/profile/weights.hpp"
#include "ortprof/program/program_pairs.hpp"

namespace ortprof {
namespace {

/// A race takes some twenty passes over a workload's samples.
double seconds_for_a_pass(const TuneOptions& tuning) { return tuning.budget_seconds / 200; }

std::vector<std::string> loadable_providers(const Subject& subject) {
  RuntimeDetails details = WorkerProcess({subject.runtime.library}).describe(subject.options.session.plugins);
  std::erase_if(details.runtime.providers, [&](const std::string& provider) {
    // One that needs options fails without them, and works with the user's.
    const auto is_it = [&](const ProviderRequest& given) { return same_provider(given.name, provider); };
    return details.unloadable.contains(provider) &&
           std::ranges::none_of(subject.options.session.providers, is_it);
  });
  return details.runtime.providers;
}

Block as_one_block(const Report& report) {
  Block block{.usage = report.usage, .memory = report.memory};
  if (report.generation) {
    block.latency_us.assign(report.generation->first_token_us.count,
                            static_cast<float>(report.generation->whole_us));
    return block;
  }
  for (const Run* run : timed_runs(*report.profile)) {
    if (run->role != RunRole::kCounted) continue;
    block.latency_us.push_back(static_cast<float>(run->duration_us));
    if (!report.samples.empty()) block.samples.push_back(run->sample);
  }
  for (const Report& part : report.parts) {
    block.usage += part.usage;
    block.memory.peak_bytes = std::max(block.memory.peak_bytes, part.memory.peak_bytes);
  }
  if (has_weights(*report.profile))
    std::ranges::transform(report.profile->samples, std::back_inserter(block.weights), &Sample::weight);
  return block;
}

Baseline of_program(const RunOptions& options, const TuneOptions& tuning) {
  Baseline baseline{.recording = std::make_unique<ProgramRecording>(options, Depth::kSamples)};
  baseline.recording->run_unattended();
  baseline.subject =
      Subject::of_workload(options, baseline.recording->workload(), seconds_for_a_pass(tuning));
  baseline.report = make_report(std::make_shared<const Profile>(baseline.recording->profile(true)));
  baseline.measured = as_block(baseline.report.profile->program.value().runs.front());
  return baseline;
}

}  // namespace

Baseline profile_baseline(const RunOptions& options, const TuneOptions& tuning) {
  const bool is_of_workload = !options.command.empty() || is_kept_workload(options.model);
  if (is_of_workload && (tuning.goal == Goal::kP99 || tuning.goal == Goal::kThroughput))
    fail<UsageError>("--goal {}: a program or a workload is tuned for latency, cpu or memory.",
                     to_string(tuning.goal));
  Baseline baseline;
  if (!options.command.empty()) {
    baseline = of_program(options, tuning);
  } else {
    InputRequest inputs = single_input_request(options);
    Subject& subject = baseline.subject = is_of_workload
                                              ? Subject::of_kept_folder(options, seconds_for_a_pass(tuning))
                                              : Subject::from(options, std::move(inputs));
    Subject brief = subject;
    brief.options.runs.reset();
    brief.options.seconds = std::min(0.3, tuning.budget_seconds / 50);
    Measured measured = measure(brief);
    baseline.report = make_report(std::make_shared<const Profile>(std::move(measured.profile)));
    baseline.measured = as_one_block(baseline.report);
    std::tie(subject.inputs_to_copy, subject.model_hash) =
        std::tie(measured.subject.inputs_to_copy, measured.subject.model_hash);
    if (!is_of_workload) subject.options.session = baseline.report.profile->sessions.front().settings;
  }
  baseline.subject.options.method = Instrument::kNone;
  baseline.moves = is_of_workload ? list_overrides(baseline.report, tuning)
                                  : list_moves(baseline.report, loadable_providers(baseline.subject), tuning);
  return baseline;
}

}  // namespace ortprof
