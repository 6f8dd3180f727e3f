#include "ortprof/measure/latency_runner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

#include "ortprof/base/fail.hpp"
#include "ortprof/profile/merge.hpp"
#include "ortprof/profile/model_config.hpp"
#include "ortprof/profile/ort_names.hpp"
#include "ortprof/profile/run_roles.hpp"
#include "ortprof/stats/summary.hpp"

namespace ortprof {
namespace {

constexpr size_t kMaxRuns = 40'000'000;

Subject settled(Subject subject, const Loaded& loaded) {
  subject.options.session = loaded.session.settings;
  subject.inputs_to_copy = loaded.input_plans;
  subject.inputs.recorded.clear();
  if (subject.model_hash.empty())
    subject.model_hash = hash_files(std::vector<Path>(loaded.model_files.begin(), loaded.model_files.end()));
  return subject;
}

Profile start_profile(const Subject& subject, const Loaded& loaded) {
  Profile profile{.sessions = {loaded.session},
                  .sources = {loaded.source},
                  .samples = loaded.samples,
                  .notes = subject.runtime.notes};
  Session& session = profile.sessions.front();
  session.model = profile.sources.front().name = subject.options.model.string();
  session.name = session_name_of(session.model);
  session.model_hash = subject.model_hash;
  if (const std::optional<KeptSession>& kept = subject.kept) {
    std::tie(session.name, session.created_at) = std::tie(kept->name, kept->created_at);
    if (profile.samples.size() != kept->samples.size() && !profile.samples.empty())
      fail("the samples of {} do not all feed the same inputs of {}.", kept->name, session.model);
    session.dims.clear();  // other runs of the program had other sizes
    for (size_t at = 0; Sample& sample : profile.samples) {
      sample.name = fmt::format("{} {}", kept->name, at);
      sample.weight = kept->samples.at(at++).weight;
    }
  }
  session.traffic = subject.options.traffic;
  std::ranges::copy(loaded.notes, std::back_inserter(profile.notes));
  for (const auto* files : {&loaded.model_files, &loaded.input_files, &loaded.session.settings.op_libraries,
                            &loaded.session.settings.plugins}) {
    for (const std::string& file : *files) profile.files_read.push_back(std::filesystem::absolute(file));
  }
  for (const char* name : kConfigFiles) {
    std::error_code absent;
    if (const Path file = config_folder_of(session.model) / name; std::filesystem::exists(file, absent))
      profile.files_read.push_back(file);
  }
  return profile;
}

}  // namespace

/// While a process is suspended, others take its caches. A long run refills them in a small part of itself.
double LatencyRecord::settling_seconds() const {
  constexpr double kLongRun = 0.025;
  constexpr double kSettle = 0.003;
  return seconds_per_run < kLongRun ? std::max(kSettle, seconds_per_run / 2) : 0;
}

LatencyRunner::LatencyRunner(const Subject& subject, double warmup_seconds)
    : worker_(std::make_shared<WorkerProcess>(subject.worker_options())), warmup_seconds_(warmup_seconds) {
  const std::vector<Subject> parts = subject.parts();
  record_.pace.needs_whole_passes = parts.front().kept.has_value();
  if (subject.generation) {
    const std::optional<Block> first = load_generation(subject, parts);
    if (!first) return;
    const bool first_counts = subject.options.warmup == 0U;
    if (first_counts) record_.profile.sources.front().usage = first->usage;
    set_pace(add_runs(*first, first_counts ? RunRole::kCounted : RunRole::kWarmup).typical_us() / 1e6);
    if (subject.options.warmup || record_.seconds_per_run < warmup_seconds) warm_up(warmup_seconds);
    return;
  }
  if (parts.size() > 1) {
    load_together(subject, parts);
    return;
  }
  record_.loaded = worker_->load(parts.front().job());
  record_.subject = settled(parts.front(), record_.loaded);
  record_.profile = start_profile(record_.subject, record_.loaded);
  const std::optional<double> first_run_us = record_.loaded.source.startup.first_run_us;
  if (!first_run_us) return;
  const bool first_counts = subject.options.warmup == 0U;
  if (!first_counts) record_.profile.sources.front().usage = {};
  add_runs({.latency_us = {static_cast<float>(*first_run_us)}},
           first_counts ? RunRole::kCounted : RunRole::kWarmup);
  record_.pace.samples = static_cast<uint32_t>(record_.profile.samples.size());
  set_pace(*first_run_us / 1e6);
  if (record_.loaded.is_profiled) record_.profiled_process = worker_;
  warm_up(record_.loaded.is_profiled ? 0 : warmup_seconds);
}

void LatencyRunner::load_together(const Subject& subject, const std::vector<Subject>& parts) {
  ProfileMerger merger;
  std::multimap<int64_t, std::pair<WorkloadStep, Sample>> by_start;
  double seconds = 0;
  for (uint32_t session = 0; const Subject& part : parts) {
    const Loaded loaded = worker_->load(part.job());
    record_.loaded.is_random |= loaded.is_random;
    record_.loaded.restarts_cheaply &= loaded.restarts_cheaply;
    for (const Note& note : loaded.notes) add_note(record_.loaded.notes, note);
    Profile own = start_profile(settled(part, loaded), loaded);
    for (uint32_t sample = 0; sample < own.samples.size(); ++sample)
      by_start.insert({part.kept->samples[sample].run.start_ns, {{session, sample}, own.samples[sample]}});
    Source& source = own.sources.front();
    std::tie(source.name, source.usage, source.joins_previous) =
        std::tuple(subject.options.model, Usage(), session++ > 0);
    seconds += source.startup.first_run_us.value_or(0) / 1e6 / static_cast<double>(parts.size());
    merger.add_session(std::move(own), part.kept->name);
  }
  record_.subject = subject;
  record_.loaded.has_real_inputs = true;
  record_.profile = std::move(merger).finish().profile;
  record_.profile.overrides = override_flags(subject.options);
  record_.profile.samples.clear();
  std::vector<WorkloadStep> steps;
  for (const auto& [step, sample] : by_start | std::views::values) {
    steps.push_back(step);
    source_of_sample_.push_back(step.session);
    record_.profile.samples.push_back(sample);
  }
  worker_->interleave(steps);
  record_.pace.samples = static_cast<uint32_t>(steps.size());
  set_pace(seconds);
  warm_up(warmup_seconds_);
}

std::optional<Block> LatencyRunner::load_generation(const Subject& subject,
                                                    const std::vector<Subject>& parts) {
  ProfileMerger merger;
  uint64_t weight_bytes = 0;
  for (const Subject& part : parts) {
    const Loaded loaded = worker_->load(part.job());
    LatencyRecord& own = record_.sessions.emplace_back(settled(part, loaded), loaded);
    own.loaded.has_real_inputs = true;
    Profile profile = start_profile(own.subject, loaded);
    profile.sources.front().joins_previous = record_.sessions.size() > 1;
    merger.add_session(std::move(profile), part.session_name);
    for (const std::string& file : loaded.model_files) weight_bytes += std::filesystem::file_size(file);
  }
  record_.subject = subject;
  record_.loaded = record_.sessions.back().loaded;
  record_.subject.options.session = record_.loaded.session.settings;
  Profile& profile = record_.profile = std::move(merger).finish().profile;
  for (Source& source : profile.sources) source.name = subject.options.model;
  if (subject.options.runs == 0U) return std::nullopt;

  GenerationJob job = subject.generation.value().job;
  std::tie(job.prompt_tokens, job.new_tokens, job.inputs) =
      std::tuple(static_cast<uint32_t>(subject.options.prompt),
                 static_cast<uint32_t>(subject.options.generate), subject.inputs);
  Generated generated = worker_->start_generation(job);
  generated.generation.weight_bytes = weight_bytes;
  std::tie(profile.generation, profile.samples, source_of_sample_) =
      std::tie(generated.generation, generated.steps, generated.session_of_step);
  profile.sessions.front().inputs = generated.inputs;
  for (const std::string& file : generated.files_read)
    profile.files_read.push_back(std::filesystem::absolute(file));
  for (size_t session = 0; session < parts.size(); ++session)
    record_.sessions[session].steps_for_nodes = std::move(generated.for_nodes[session]);
  for (size_t step = source_of_sample_.size(); step-- > 0;)
    profile.sources[source_of_sample_[step]].startup.first_run_us = generated.first_pass.latency_us[step];
  profile.sources.front().memory = record_.loaded.source.memory = generated.first_pass.memory;
  return generated.first_pass;
}

void LatencyRunner::end_profiling() {
  if (!record_.loaded.is_profiled) return;
  Startup& startup = record_.profile.sources.front().startup;
  startup.load_us = worker_->end_profiling();
  startup.init_us = startup.init_us.value_or(0) - startup.load_us.value_or(0);
  if (!record_.subject.options.warmup) warm_up(warmup_seconds_);
}

void LatencyRunner::set_pace(double seconds_per_run) {
  record_.seconds_per_run = seconds_per_run;
  record_.pace.seconds_per_request =
      std::max({seconds_per_run, record_.subject.options.traffic.interval_seconds(), 1e-7});
}

Block LatencyRunner::time(BlockRequest request) {
  if (record_.profile.generation) {
    const auto steps = static_cast<uint32_t>(record_.profile.samples.size());
    const double wanted =
        std::max<double>(std::round(request.seconds / record_.pace.seconds_per_request), request.min_runs);
    const uint32_t runs =
        steps * static_cast<uint32_t>(std::clamp<double>(std::min<double>(wanted, request.max_runs), 1,
                                                         std::max<size_t>(kMaxRuns / 8 / steps, 1)));
    request = {runs, runs, 0, request.settle_seconds, {}, {steps, steps}};
  }
  for (;;) {
    const unsigned stops = times_stopped();
    Block block = worker_->time(request);
    if (times_stopped() == stops) return block;
  }
}

Block LatencyRunner::add_runs(Block block, RunRole role) {
  Profile& profile = record_.profile;
  std::vector<float> generations_us;
  for (size_t at = 0; at < block.latency_us.size(); ++at) {
    const uint32_t sample = block.samples.empty() ? 0 : block.samples[at];
    Run& run =
        profile.runs.emplace_back(Run{.duration_us = block.latency_us[at],
                                      .role = role,
                                      .instrument = Instrument::kNone,
                                      .source = source_of_sample_.empty() ? 0 : source_of_sample_[sample],
                                      .sample = sample});
    if (!profile.generation) continue;
    const GenerationStep step = profile.samples[sample].step.value();
    run.phase = step.phase;
    if (step.token == kNone) run.role = RunRole::kSkipped;
    if (sample == 0) generations_us.push_back(0);
    if (step.token != kNone) generations_us.back() += block.latency_us[at];
  }
  if (!profile.generation) return block;
  const double median_us = median({generations_us.begin(), generations_us.end()});
  return {std::move(generations_us), {}, block.usage, block.memory, median_us};
}

void LatencyRunner::warm_up(double seconds) {
  const RunOptions& options = record_.subject.options;
  const std::vector<Run>& runs = record_.profile.runs;
  // A few samples from all over the list tell their pace, whatever their order.
  constexpr uint32_t kMostSamples = 8;
  const Rotation rotation = record_.pace.rotation_within(0, kMostSamples);
  const auto add = [&](BlockRequest request) {
    std::tie(request.traffic.concurrency, request.rotation, request.first_turn) =
        std::tuple(options.traffic.concurrency, rotation, runs.size());
    set_pace(add_runs(time(request), RunRole::kWarmup).typical_us() / 1e6);
  };
  if (options.warmup) {
    if (*options.warmup > 1) add({.min_runs = *options.warmup - 1, .max_runs = *options.warmup - 1});
    return;
  }
  // ORT plans its memory in the first run on a shape and applies the plan in the second, so that one is cold
  // too.
  const bool are_quick = record_.seconds_per_run * rotation.in_turn < 1;
  add({.min_runs = are_quick                         ? 2 * rotation.in_turn - 1
                   : record_.pace.needs_whole_passes ? rotation.in_turn
                                                     : 1,
       .seconds = seconds});
  // Few long runs fit in that time, so they go on while each is clearly faster than the one before.
  constexpr size_t kMostRuns = 10;
  while (record_.profile.samples.size() == 1 && runs.size() < kMostRuns &&
         runs.end()[-2].duration_us > kColdFactor * runs.back().duration_us)
    add({});
}

Block LatencyRunner::run(BlockRequest request) {
  request.traffic = record_.subject.options.traffic;
  // Callers that start together and stop apart overlap fully only in between.
  if (request.traffic.concurrency > 1)
    request.min_runs = std::max(request.min_runs, 2 * static_cast<uint32_t>(request.traffic.concurrency));
  request.max_runs =
      std::min(request.max_runs,
               static_cast<uint32_t>(kMaxRuns - std::min(record_.profile.runs.size(), kMaxRuns - 1)));
  request.settle_seconds = record_.settling_seconds();
  Block block = add_runs(time(request), RunRole::kCounted);
  if (record_.pace.needs_whole_passes)
    std::ranges::transform(record_.profile.samples, std::back_inserter(block.weights), &Sample::weight);
  Source& source = record_.profile.sources.front();
  source.usage += block.usage;
  source.memory = block.memory;
  log_typical_us_.push_back(std::log(block.typical_us()));
  if (request.traffic.concurrency == 1) record_.reference_us.push_back(block.median_run_us);
  return block;
}

Block LatencyRunner::Reference::run(BlockRequest request) {
  request.settle_seconds = runner.record_.settling_seconds();
  request.traffic.rate = runner.record_.subject.options.traffic.rate;
  Block block = runner.time(request);
  runner.record_.reference_us.push_back(block.median_run_us);
  return block;
}

std::vector<OutputDifference> LatencyRunner::compare_outputs_with(LatencyRunner& a, Rotation rotation,
                                                                  uint32_t first_turn) {
  if (const auto& [own, theirs] = std::tie(record_.profile.generation, a.record_.profile.generation);
      own && theirs)
    rotation.samples = rotation.in_turn =
        static_cast<uint32_t>(std::min(own->token_ids.size(), theirs->token_ids.size()));
  for (uint32_t turn = first_turn; turn < rotation.in_turn;) {
    const SavedOutputs saved = a.worker_->save_outputs(rotation, turn);
    worker_->compare_outputs(rotation, turn, saved.file);
    turn = saved.end_turn;
  }
  return worker_->finish_comparison();
}

LatencyRecord LatencyRunner::finish() && {
  worker_.reset();
  if (!log_typical_us_.empty())
    record_.profile.sources.front().typical_latency_us = std::exp(mean(log_typical_us_));
  return std::move(record_);
}

}  // namespace ortprof
