#include "ortprof/measure/measure.hpp"

#include <algorithm>
#include <cmath>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/interner.hpp"
#include "ortprof/base/machine.hpp"
#include "ortprof/base/watcher.hpp"
#include "ortprof/profile/provider.hpp"
#include "ortprof/measure/weight_guard.hpp"

namespace ortprof {
namespace {

constexpr double kDefaultSeconds = 1.5;
constexpr double kWarmupSeconds = 0.2;
constexpr uint32_t kFewestRuns = 5;
/// Short enough that both processes meet the same noise, long enough that switching is rare.
constexpr double kBlockSeconds = 0.025;
constexpr double kMostRounds = 60;

/// The timed runs that are still owed: a count, or else a time.
struct Budget {
  std::optional<uint32_t> runs;
  double seconds;
  uint32_t rounds;

  Budget(std::optional<uint32_t> wanted_runs, double wanted_seconds, const Recorder& recorder)
      : runs(wanted_runs), seconds(runs ? *runs * recorder.seconds_per_request() : wanted_seconds) {
    const double block_seconds =
        std::max({kBlockSeconds, recorder.seconds_per_request(), 10 * recorder.settling_seconds()});
    const double blocks = std::clamp(seconds / block_seconds, 1.0 * kFewestRuns, kMostRounds);
    rounds =
        std::min(static_cast<uint32_t>(runs ? std::max(blocks, 10.0) : blocks), runs.value_or(UINT32_MAX));
  }

  BlockRequest block(uint32_t round, double seconds_used) const {
    if (!runs) return {.seconds = seconds * (round + 1) / rounds - seconds_used};
    const uint32_t count = *runs / rounds + (round < *runs % rounds ? 1 : 0);
    return {.min_runs = count, .max_runs = count};
  }

  BlockRequest whole() const {
    return {runs.value_or(kFewestRuns), runs.value_or(UINT32_MAX), runs ? 0 : seconds};
  }
};

/// Nodes get as many runs as the plain block had or else half its time, up to a few seconds in all.
void time_nodes(Recorder& recorder, const Budget& budget, uint32_t round) {
  constexpr double kMostSeconds = 3;
  // ORT's profiler would record settling runs too, so quick runs go in one stretch, and only its first is
  // cold.
  if (recorder.profiler_method() == "ort" && recorder.seconds_per_run() < kBlockSeconds / 5) {
    if (round == 0)
      recorder.time_nodes(
          {.max_runs = budget.runs.value_or(UINT32_MAX),
           .seconds = std::min(budget.runs ? kMostSeconds : budget.seconds / 2, kMostSeconds)},
          1);
    return;
  }
  const double every =
      std::ceil(budget.rounds / std::max(kMostSeconds / recorder.seconds_per_request(), 2.0));
  if (std::fmod(round, every) != 0) return;
  BlockRequest request = budget.block(round, budget.seconds * round / budget.rounds);
  request.min_runs = 1;
  request.seconds = budget.runs ? kMostSeconds * every / budget.rounds
                                : std::min(request.seconds / 2, kMostSeconds / budget.rounds);
  recorder.time_nodes(request, every / budget.rounds);
}

/// Two copies of a model may not fit, least of all on a device.
bool can_alternate(const Recorder& recorder) {
  const Measurement& measurement = recorder.measurement();
  return measurement.runtime.providers.front() == kCpuProvider &&
         4 * measurement.memory.peak_bytes < available_memory();
}

void record(Recorder& recorder, const RunOptions& options) {
  report_progress("Warming up", 0);
  recorder.warm_up(kWarmupSeconds);
  std::optional<uint32_t> runs = options.runs;
  if (runs && options.warmup == 0U) --*runs;  // the first run counts
  Budget budget(runs, options.seconds.value_or(kDefaultSeconds), recorder);

  // A queue of requests would drain at each pause.
  const bool has_traffic = options.traffic.concurrency > 1 || options.traffic.rate > 0;
  const bool alternate = can_alternate(recorder) && options.method != "none";
  // The profiler's slowdown is that of one caller, and is best told from runs close in time.
  const bool needs_reference = options.method != "none" &&
                               (options.traffic.concurrency > 1 || (alternate && options.traffic.rate == 0));
  const bool timed_apart = has_traffic || !alternate || runs == 0U;
  if (timed_apart) {
    if (runs != 0U) recorder.time(budget.whole());
    budget = Budget(runs ? std::optional(std::max(*runs, 1U)) : std::nullopt, kDefaultSeconds, recorder);
    if (needs_reference && !alternate) recorder.time_reference(budget.whole());
  }
  if (!alternate) recorder.release_plain();
  report_progress("Preparing to time nodes", 0);
  recorder.start_profiler();
  for (uint32_t round = 0; round < budget.rounds && (recorder.is_profiling() || !timed_apart); ++round) {
    const Step step("Measuring", round, budget.rounds);
    if (!timed_apart) {
      recorder.time(budget.block(round, recorder.measurement().usage.seconds));
    } else if (needs_reference && alternate) {
      recorder.time_reference({.seconds = kBlockSeconds});
    }
    time_nodes(recorder, budget, round);
  }
}

void save_optimized(WorkerProcess& worker, const Job& job, const Path& destination, std::span<const Path> inputs) {
  const Path model = worker.save_optimized(job, destination.filename().string());
  std::vector<Path> files;
  for (const auto& entry : std::filesystem::directory_iterator(model.parent_path())) {
    check_destination(destination.parent_path() / entry.path().filename(), inputs);
    if (entry.path() != model)
      check_own_weights(destination.parent_path() / entry.path().filename(), destination);
    files.insert(entry.path() == model ? files.end() : files.begin(),
                 entry.path());  // a model never lacks its weights
  }
  for (const Path& file : files) copy_atomically(file, destination.parent_path() / file.filename());
}

}  // namespace

Profile measure(Subject& subject) {
  const RunOptions& options = subject.options;
  if (options.runs == 0U && !options.save_trace.empty())
    fail<UsageError>("--save-trace needs at least one run.");
  report_progress("Loading", 0);
  Recorder recorder(subject);
  subject.like = recorder.loaded().recipe;
  subject.batch = recorder.loaded().batch;
  const std::vector<Path> inputs(recorder.loaded().files_read.begin(), recorder.loaded().files_read.end());
  for (const Path& file : {options.save_optimized, options.save_trace}) {
    if (file.empty()) continue;
    check_destination(file, inputs);
    check_not_weights(file);
  }
  if (options.runs != 0U) record(recorder, options);
  Profile profile = recorder.finish();
  Measurement& measurement = profile.measurement.value();

  if (!options.save_trace.empty()) {
    report_progress("Recording a trace", 0);
    const auto in_a_second =
        static_cast<uint32_t>(std::clamp(1 / recorder.seconds_per_run(), 1.0 * kFewestRuns, 100.0));
    const uint32_t runs = options.runs.value_or(in_a_second) + options.warmup.value_or(1);
    write_compressed_by_name(options.save_trace,
                             MappedFile(recorder.spare().save_trace(recorder.settled_job(), runs)).bytes());
  }
  if (!options.save_optimized.empty())
    save_optimized(recorder.spare(), recorder.settled_job(), options.save_optimized, inputs);
  if (options.roofline && measurement.runtime.providers.front() != kCpuProvider) {
    profile.notes.push_back({"no-roofline", "The roofline is measured for the CPU provider only."});
  } else if (options.roofline) {
    measurement.peaks = recorder.spare().measure_peaks(measurement.threads);
  }
  return profile;
}

void attach_model(Profile& profile, const Path& model) {
  // The worker needs each node's shapes, not its every call.
  Profile outline{.nodes = profile.nodes, .shapes = profile.shapes};
  HashSet<std::pair<uint32_t, uint32_t>> seen;
  for (const Call& call : profile.calls) {
    if (seen.emplace(call.node, call.shapes).second) outline.calls.push_back(call);
  }
  open_for_reading(model);
  outline = WorkerProcess({}).annotate(outline, model);
  if (std::ranges::all_of(outline.nodes, [](const Node& node) {
        return node.origin.source_nodes.empty() && !node.partition;
      })) {
    fail("no node of the trace is in {}. Name the model that the trace was recorded from.", model.string());
  }
  profile.files_read.push_back(std::filesystem::absolute(model));
  profile.nodes = std::move(outline.nodes);
  profile.work = std::move(outline.work);
  profile.notes.push_back(
      {"mapped-by-name",
       "A trace has no graph, so its nodes were matched to the model by name. A fused node may hold "
       "more source nodes than are listed. ortprof run maps them all."});
}

}  // namespace ortprof
