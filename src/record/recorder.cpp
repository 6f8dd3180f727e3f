#include "ortprof/record/recorder.hpp"

#include <algorithm>
#include <cmath>

#include "ortprof/base/error.hpp"
#include "ortprof/base/machine.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/stats/summary.hpp"

namespace ortprof {
namespace {

constexpr size_t kMaxSamples = 20'000'000;

Job job_of(const Subject& subject) {
  const RunOptions& options = subject.options;
  return {options.model.string(), options.session, options.traffic.io_binding,
          subject.inputs,         subject.like,    options.runs == 0U};
}

}  // namespace

double median_of(const Block& block) { return median({block.latency_us.begin(), block.latency_us.end()}); }

Subject Subject::from(const RunOptions& options, InputRequest inputs) {
  if (options.model.empty()) fail<UsageError>("name a model.");
  if (!is_one_of(options.method, {"auto", "probe", "ort", "none"}))
    fail<UsageError>("--method is auto, probe, ort or none.");
  if (options.runs.value_or(0) > kMaxSamples || options.warmup.value_or(0) > kMaxSamples) {
    fail<UsageError>("--runs and --warmup are at most {}.", kMaxSamples);
  }
  open_for_reading(options.model);
  return {options, std::move(inputs), choose_runtime(options.runtime), ""};
}

std::unique_ptr<Worker> Recorder::start_worker() const {
  return std::make_unique<Worker>(
      WorkerOptions{subject_.runtime.library, subject_.options.timeout_seconds, subject_.options.verbose});
}

Recorder::Recorder(const Subject& subject)
    : subject_(subject), plain_(start_worker()), loaded_(plain_->load(job_of(subject))) {
  measurement_ = {.model = subject.options.model.string(),
                  .settings = loaded_.session,
                  .traffic = subject.options.traffic,
                  .runtime = loaded_.runtime,
                  .threads = loaded_.threads,
                  .machine = describe_machine(),
                  .inputs = loaded_.inputs,
                  .dims = loaded_.dims,
                  .memory = plain_->time({.min_runs = 0, .max_runs = 0}).memory,
                  .method = "none"};
  if (!loaded_.startup.first_run_us) return;
  seconds_per_run_ = *loaded_.startup.first_run_us / 1e6;
  measurement_.latency_us.push_back(static_cast<float>(*loaded_.startup.first_run_us));
  measurement_.warmup = subject.options.warmup == 0U ? 0 : 1;
  if (measurement_.warmup == 0) measurement_.usage = {.seconds = seconds_per_run_};
}

Job Recorder::settled_job() const {
  Job job = job_of(subject_);
  job.session = loaded_.session;
  job.like = loaded_.recipe;
  return job;
}

void Recorder::warm_up(double seconds) {
  // ORT plans its memory in the first run and applies the plan in the second.
  BlockRequest request{.min_runs = seconds_per_run_ < 2 ? 1U : 0U,
                       .seconds = seconds_per_run_ < 2 ? seconds : 0};
  if (const auto count = subject_.options.warmup)
    request.min_runs = request.max_runs = std::max(*count, 1U) - 1;
  if (request.min_runs == 0) return;
  request.traffic.concurrency = subject_.options.traffic.concurrency;
  const Block block = plain_->time(request);
  measurement_.latency_us.insert(measurement_.latency_us.end(), block.latency_us.begin(),
                                 block.latency_us.end());
  measurement_.warmup += static_cast<uint32_t>(block.latency_us.size());
  seconds_per_run_ = median_of(block) / 1e6;
}

/// While a process is suspended, others take its caches. A long run refills them in a small part of itself.
double Recorder::settling_seconds() const {
  constexpr double kLongRun = 0.025;
  constexpr double kSettle = 0.003;
  return seconds_per_run_ < kLongRun ? std::max(kSettle, seconds_per_run_ / 2) : 0;
}

const Block& Recorder::time(BlockRequest request) {
  request.traffic = subject_.options.traffic;
  // Callers that start together and stop apart overlap fully only in between.
  if (request.traffic.concurrency > 1)
    request.min_runs = std::max(request.min_runs, 2 * static_cast<uint32_t>(request.traffic.concurrency));
  request.max_runs = std::min(
      request.max_runs,
      static_cast<uint32_t>(std::max(kMaxSamples + measurement_.warmup, measurement_.latency_us.size() + 1) -
                            measurement_.latency_us.size()));
  request.settle_seconds = settling_seconds();
  last_block_ = plain_->time(request);
  measurement_.latency_us.insert(measurement_.latency_us.end(), last_block_.latency_us.begin(),
                                 last_block_.latency_us.end());
  measurement_.usage += last_block_.usage;
  measurement_.memory = last_block_.memory;
  timed_medians_.push_back(median_of(last_block_));
  if (request.traffic.concurrency == 1 && request.traffic.rate == 0) {
    reference_medians_.push_back(timed_medians_.back());
    seconds_per_run_ = median(reference_medians_) / 1e6;
  }
  return last_block_;
}

void Recorder::time_reference(BlockRequest request) {
  request.settle_seconds = settling_seconds();
  reference_medians_.push_back(median_of(plain_->time(request)));
}

std::string Recorder::try_profiler(const std::string& method) {
  try {
    profiler_ = start_worker();
    ready_ = profiler_->start_profiler({settled_job(), method, subject_.options.warmup.value_or(1)});
    return "";
  } catch (const Error& error) {
    profiler_.reset();
    return std::string(without_suffix(error.what(), ".")) + ".";
  }
}

void Recorder::start_profiler() {
  const std::string& method = subject_.options.method;
  if (method == "none") return;
  if (method != "ort") {
    const std::string reason = try_profiler("probe");
    if (reason.empty()) return;
    if (method == "probe") fail("probes are not valid here: {} Use --method ort.", reason);
    loaded_.notes.push_back(
        {"probes-unavailable",
         "Probes are not valid here, so ONNX Runtime's profiler timed the nodes: " + reason});
  }
  const std::string reason = try_profiler("ort");
  if (reason.empty()) return;
  if (method == "ort") throw Error(reason);
  std::erase_if(loaded_.notes, [](const Note& note) { return note.code == "probes-unavailable"; });
  loaded_.notes.push_back({"no-node-times", "Nodes could not be timed: " + reason});
}

void Recorder::time_nodes(BlockRequest request, double share) {
  if (!profiler_) return;
  const auto allowed = static_cast<uint32_t>(std::max(1.0, share * ready_.max_runs));
  request.max_runs = std::min({request.max_runs, allowed, ready_.max_runs - profiled_runs_});
  if (request.max_runs == 0) return;
  if (ready_.method == "probe")
    request.settle_seconds = settling_seconds();  // ORT's profiler would record those runs too
  const Block block = profiler_->time(request);
  profiled_runs_ += static_cast<uint32_t>(block.latency_us.size());
  profiled_medians_.push_back(median_of(block));
}

Profile Recorder::finish() {
  Profile profile;
  if (profiled_runs_ > 0) {
    Collected collected = profiler_->collect();
    profile = std::move(collected.profile);
    measurement_.method = ready_.method;
    measurement_.probe_cost_us = collected.probe_cost_us;
    if (!reference_medians_.empty())
      measurement_.slowdown = median(profiled_medians_) / median(reference_medians_);
    std::erase_if(measurement_.runtime.providers, [&](const std::string& provider) {
      return !profile.nodes.empty() && std::ranges::count(profile.nodes, provider, &Node::provider) == 0;
    });
  }
  profile.sources = {{.name = measurement_.model,
                      .runs = static_cast<uint32_t>(profile.runs.size()),
                      .startup = loaded_.startup}};
  for (double& block : timed_medians_) block = std::log(block);
  if (!timed_medians_.empty()) profile.sources.front().typical_latency_us = std::exp(mean(timed_medians_));
  for (const auto* notes : {&loaded_.notes, &subject_.runtime.notes})
    profile.notes.insert(profile.notes.begin(), notes->begin(), notes->end());
  profile.measurement = std::move(measurement_);
  return profile;
}

Worker& Recorder::spare() {
  plain_.reset();
  if (!profiler_) profiler_ = start_worker();
  return *profiler_;
}

}  // namespace ortprof
