#include "ortprof/measure/recorder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/machine.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/profile/cold_runs.hpp"
#include "ortprof/stats/summary.hpp"

namespace ortprof {
namespace {

constexpr size_t kMaxSamples = 20'000'000;

Job job_of(const Subject& subject) {
  const RunOptions& options = subject.options;
  return {options.model.string(), options.session, options.traffic.io_binding,
          subject.inputs,         subject.like,    options.runs == 0U};
}

/// Random data can make a model select nothing, and then all that follows has nothing to do.
std::optional<Note> note_empty_tensor(const Profile& profile, const Loaded& loaded) {
  if (loaded.has_real_inputs) return std::nullopt;
  const auto is_empty = [](const TensorShape& tensor) { return element_count(tensor.dims) == 0; };
  const auto selects_nothing = [&](const Call& call) {
    const Shapes& shapes = profile.shapes[call.shapes];
    return !shapes.outputs.empty() && is_empty(shapes.outputs.front()) &&
           std::ranges::none_of(shapes.inputs, is_empty) &&
           is_one_of(profile.nodes[call.node].op, {"Compress", "NonZero", "NonMaxSuppression", "TopK"});
  };
  const auto first_run = std::ranges::equal_range(profile.calls, 0U, {}, &Call::run);
  const auto call = std::ranges::find_if(first_run, selects_nothing);
  if (call == first_run.end() && loaded.empty_outputs.empty()) return std::nullopt;
  return Note{"empty-tensor",
              fmt::format("On these made-up inputs {}, so part of the model may have had nothing to do. Give "
                          "a real sample with --input.",
                          call != first_run.end()
                              ? fmt::format("node {} gives an empty tensor", profile.nodes[call->node].name)
                              : fmt::format("output {} is empty", list_of(loaded.empty_outputs, 3)))};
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
  // ORT would write that file in every session, and over whatever is there.
  if (options.session.config.contains("session.optimized_model_filepath"))
    fail<UsageError>("--config session.optimized_model_filepath: use --save-optimized FILE.");
  open_for_reading(options.model);
  return {options, std::move(inputs), choose_runtime(options.runtime), ""};
}

std::unique_ptr<WorkerProcess> Recorder::start_worker() const {
  return std::make_unique<WorkerProcess>(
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
  if (measurement_.warmup == 0) measurement_.usage = loaded_.first_usage;
}

Job Recorder::settled_job() const {
  Job job = job_of(subject_);
  job.session = loaded_.session;
  job.like = loaded_.recipe;
  job.inputs.recorded.clear();
  return job;
}

Block Recorder::time_plain(const BlockRequest& request) {
  for (;;) {
    const unsigned stops = times_stopped();
    Block block = plain_->time(request);
    if (times_stopped() == stops) return block;
  }
}

void Recorder::add_warm_up(const BlockRequest& request) {
  const Block block = time_plain(request);
  measurement_.latency_us.insert(measurement_.latency_us.end(), block.latency_us.begin(),
                                 block.latency_us.end());
  measurement_.warmup += static_cast<uint32_t>(block.latency_us.size());
  seconds_per_run_ = median_of(block) / 1e6;
}

void Recorder::warm_up(double seconds) {
  const Traffic callers{.concurrency = subject_.options.traffic.concurrency};
  if (const std::optional<uint32_t> count = subject_.options.warmup) {
    if (*count > 1) add_warm_up({.min_runs = *count - 1, .max_runs = *count - 1, .traffic = callers});
    return;
  }
  // ORT plans its memory in the first run and applies the plan in the second, so that one is cold too.
  add_warm_up({.seconds = seconds, .traffic = callers});
  // Few long runs fit in that time, so they go on while each is clearly faster than the one before.
  constexpr size_t kMostRuns = 10;
  const std::vector<float>& runs_us = measurement_.latency_us;
  while (runs_us.size() < kMostRuns && runs_us.end()[-2] > kColdFactor * runs_us.back())
    add_warm_up({.traffic = callers});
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
  last_block_ = time_plain(request);
  measurement_.latency_us.insert(measurement_.latency_us.end(), last_block_.latency_us.begin(),
                                 last_block_.latency_us.end());
  measurement_.usage += last_block_.usage;
  measurement_.memory = last_block_.memory;
  timed_medians_.push_back(median_of(last_block_));
  if (request.traffic.concurrency == 1) {
    reference_medians_.push_back(last_block_.median_run_us);
    seconds_per_run_ = median(reference_medians_) / 1e6;
  }
  return last_block_;
}

void Recorder::time_reference(BlockRequest request) {
  request.settle_seconds = settling_seconds();
  request.traffic.rate = subject_.options.traffic.rate;
  reference_medians_.push_back(time_plain(request).median_run_us);
}

std::string Recorder::try_profiler(const std::string& method) {
  try {
    profiler_ = start_worker();
    ready_ = profiler_->start_profiler({settled_job(), method, subject_.options.warmup.value_or(2)});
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
  // Between spaced requests the caches cool and the pool's threads sleep, which the nodes must show too.
  request.traffic.rate = subject_.options.traffic.rate;
  const Block block = profiler_->time(request);
  profiled_runs_ += static_cast<uint32_t>(block.latency_us.size());
  profiled_medians_.push_back(block.median_run_us);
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
  if (std::optional<Note> note = note_empty_tensor(profile, loaded_))
    profile.notes.push_back(std::move(*note));
  const SessionSettings& settings = measurement_.settings;
  for (const std::vector<std::string>& files :
       {loaded_.files_read, settings.op_libraries, settings.plugins}) {
    for (const std::string& file : files) profile.files_read.push_back(std::filesystem::absolute(file));
  }
  profile.measurement = std::move(measurement_);
  return profile;
}

WorkerProcess& Recorder::spare() {
  plain_.reset();
  if (!profiler_) profiler_ = start_worker();
  return *profiler_;
}

}  // namespace ortprof
