#include "ortprof/measure/measure.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/interner.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/base/watcher.hpp"
#include "ortprof/measure/node_runner.hpp"
#include "ortprof/measure/weight_guard.hpp"
#include "ortprof/profile/merge.hpp"
#include "ortprof/profile/provider.hpp"
#include "ortprof/profile/weights.hpp"

namespace ortprof {
namespace {

constexpr double kDefaultSeconds = 1.5;
constexpr double kWarmupSeconds = 0.2;
constexpr double kMostNodeSeconds = 3;
constexpr uint32_t kFewestRuns = 5;
/// Short enough that both processes meet the same noise, long enough that switching is rare.
constexpr double kBlockSeconds = 0.025;

/// With no count and no time, every sample gets a turn, unless that would take minutes.
Heat latency_heat(LatencyRunner& runner) {
  constexpr double kMostSecondsForOnePass = 120;
  const RunOptions& options = runner.record().subject.options;
  const Pace& pace = runner.record().pace;
  const uint32_t counted_already = options.warmup == 0U ? 1 : 0;
  Heat heat{.contestants = {&runner}, .next_turn = counted_already};
  heat.rotation = options.runs
                      ? pace.rotation_within(0, *options.runs)
                      : pace.rotation_within(options.seconds.value_or(kMostSecondsForOnePass), kFewestRuns);
  heat.quota = options.runs ? Quota{*options.runs}
                            : pace.quota_for(options.seconds.value_or(kDefaultSeconds), heat.rotation);
  while (!options.runs && heat.quota.runs < runner.record().fewest_runs(kFewestRuns))
    heat.quota.runs += heat.rotation.in_turn;
  if (!heat.quota.seconds) heat.quota.runs -= counted_already;
  return heat;
}

/// Nodes get as many runs as latency does or else half its time, up to a few seconds.
Heat node_heat(NodeRunner& runner, const LatencyRecord& latency, uint32_t rounds) {
  const RunOptions& options = latency.subject.options;
  const Pace& pace = latency.pace;
  Heat heat{.contestants = {&runner}, .rotation = runner.ready().rotation};
  const double seconds = options.runs
                             ? kMostNodeSeconds
                             : std::min(options.seconds.value_or(kDefaultSeconds) / 2, kMostNodeSeconds);
  heat.quota = pace.quota_for(seconds, heat.rotation);
  const uint32_t room = std::max(runner.ready().max_runs / heat.rotation.in_turn * heat.rotation.in_turn, 1U);
  heat.quota.runs = std::min({heat.quota.runs, options.runs.value_or(UINT32_MAX), room});
  // ORT's profiler would record settling runs too, so quick runs go in one stretch, and only its first is
  // cold.
  const bool in_one_stretch =
      runner.instrument() == Instrument::kOrt && latency.seconds_per_run < kBlockSeconds / 5;
  heat.every = in_one_stretch ? rounds
                              : static_cast<uint32_t>(std::ceil(
                                    rounds / std::max(kMostNodeSeconds / pace.seconds_per_request, 2.0)));
  return heat;
}

/// Two copies of a model may not fit, least of all on a device.
bool can_alternate(const LatencyRecord& latency) {
  return latency.loaded.session.runtime.providers.front() == kCpuProvider &&
         4 * latency.loaded.source.memory.peak_bytes < available_memory();
}

void note_left_out(const Rotation& latency, const NodeRunner& nodes, Profile& profile) {
  if (latency.in_turn < latency.samples) {
    profile.notes.push_back(
        {NoteCode::kSamplesLeftOut,
         fmt::format("Only {} of {} had a turn, spread evenly over them. Raise --runs or --time.",
                     latency.in_turn, count_of(latency.samples, "sample"))});
  } else if (const uint32_t timed = nodes.ready().rotation.in_turn;
             nodes.instrument() != Instrument::kNone && timed < latency.samples) {
    profile.notes.push_back(
        {NoteCode::kSamplesLeftOut,
         fmt::format("Nodes were timed on {} of {}, spread evenly over them. The latency is that of all.",
                     timed, count_of(latency.samples, "sample"))});
  }
}

/// Times the latency and the nodes: in turns where that is possible, and else the latency first.
std::pair<Profile, NodeRunner> record(LatencyRunner&& plain) {
  const LatencyRecord& so_far = plain.record();
  const RunOptions options = so_far.subject.options;
  Scheduler scheduler;
  Rotation of_nodes = so_far.pace.rotation_within(kMostNodeSeconds, 2);
  of_nodes.in_turn = std::min(of_nodes.in_turn, latency_heat(plain).rotation.in_turn);
  std::optional<NodeRunner> nodes;
  if (so_far.loaded.is_profiled) {
    if (nodes.emplace(so_far, options.method, of_nodes).instrument() != Instrument::kNone) {
      Heat heat = node_heat(*nodes, so_far, 1);
      scheduler.take_turns({&heat, 1}, 1);
    }
    plain.end_profiling();
  }

  Heat latency = latency_heat(plain);
  const double block_seconds = std::max(kBlockSeconds, 10 * so_far.settling_seconds());
  const uint32_t rounds = std::max(count_rounds(latency.quota, so_far.pace, block_seconds,
                                                options.runs ? 10 : so_far.fewest_runs(kFewestRuns), 60),
                                   1U);

  // A queue of requests would drain at each pause.
  const bool has_traffic = options.traffic.concurrency > 1 || options.traffic.rate > 0;
  const bool alternates = can_alternate(so_far) && options.method != Instrument::kNone;
  // The instrument's slowdown is that of one caller.
  const bool needs_reference =
      options.traffic.concurrency > 1 && options.method != Instrument::kNone && so_far.pace.samples == 1;
  Heat reference{{&plain.as_reference()}, {.seconds = kBlockSeconds * rounds}};
  std::vector<Heat> heats;
  if (alternates && !has_traffic) {
    heats.push_back(latency);
  } else {
    latency.quota.fewest_in_block = so_far.fewest_runs(kFewestRuns);
    scheduler.take_turns({&latency, 1}, 1);
    if (needs_reference && alternates) heats.push_back(reference);
    if (needs_reference && !alternates) scheduler.take_turns({&reference, 1}, 1);
  }
  std::optional<LatencyRecord> finished;
  if (heats.empty()) finished = std::move(plain).finish();
  if (!nodes) {
    report_progress("Preparing to time nodes", 0);
    if (nodes.emplace(finished ? *finished : so_far, options.method, of_nodes).instrument() !=
        Instrument::kNone)
      heats.push_back(node_heat(*nodes, finished ? *finished : so_far, rounds));
  }
  scheduler.take_turns(heats, rounds);

  Profile profile = nodes->join_with(
      finished ? std::move(*finished) : std::move(plain).finish());  // NOLINT(bugprone-use-after-move)
  note_left_out(latency.rotation, *nodes, profile);
  return {std::move(profile), std::move(*nodes)};
}

std::pair<Profile, NodeRunner> record_only_the_start(LatencyRunner&& plain) {
  LatencyRecord latency = std::move(plain).finish();
  NodeRunner nodes(latency, Instrument::kNone, {});
  return {nodes.join_with(std::move(latency)), std::move(nodes)};
}

/// Each alone, so that each has the machine to itself.
Profile measure_each_session(const Subject& subject) {
  const RunOptions& options = subject.options;
  if (options.verify || !options.save_trace.empty() || !options.save_optimized.empty())
    fail<UsageError>(
        "--verify, --save-trace and --save-optimized are for one session. Pick it with --session.");
  ProfileMerger merger;
  const std::vector<Subject> parts = subject.parts();
  for (size_t at = 0; const Subject& part : parts) {
    const Step step("Measuring " + part.kept->name, at++, parts.size());
    Profile own = measure(part).profile;
    own.sources.front().name = options.model;
    merger.add_session(std::move(own), part.kept->name);
  }
  return std::move(merger).finish().profile;
}

}  // namespace

Measured measure(const Subject& subject) {
  if (subject.workload) return {measure_each_session(subject), subject};
  const RunOptions& options = subject.options;
  if (options.runs == 0U && !options.save_trace.empty())
    fail<UsageError>("--save-trace needs at least one run.");
  report_progress("Loading", 0);
  LatencyRunner plain(subject, kWarmupSeconds);
  Subject settled = plain.record().subject;
  const double seconds_per_run = plain.record().seconds_per_run;
  if (plain.record().loaded.is_compiled && !options.save_optimized.empty()) {
    fail(
        "--save-optimized: ONNX Runtime cannot save nodes that {} compiled. Use its cache, or --config "
        "ep.context_enable=1.",
        short_provider_name(plain.record().loaded.session.runtime.providers.front()));
  }
  for (const Path& file : {options.save_optimized, options.save_trace}) {
    if (file.empty()) continue;
    check_destination(file, plain.record().profile.files_read);
    check_not_weights(file);
  }
  auto [profile, nodes] =
      options.runs == 0U ? record_only_the_start(std::move(plain)) : record(std::move(plain));

  if (!options.save_trace.empty()) {
    report_progress("Recording a trace", 0);
    const auto in_a_second = static_cast<uint32_t>(std::clamp(1 / seconds_per_run, 1.0 * kFewestRuns, 100.0));
    const uint32_t runs = options.runs.value_or(in_a_second) + options.warmup.value_or(1);
    write_compressed_by_name(options.save_trace,
                             MappedFile(nodes.worker().save_trace(settled.job(), runs)).bytes());
  }
  if (!options.save_optimized.empty())
    copy_model(nodes.worker().save_optimized(settled.job(), options.save_optimized.filename()),
               options.save_optimized, profile.files_read);
  const Session& session = profile.sessions.front();
  if (options.roofline && session.runtime.providers.front() != kCpuProvider) {
    profile.notes.push_back({NoteCode::kNoRoofline, "The roofline is measured for the CPU provider only."});
  } else if (options.roofline) {
    const MachinePeaks peaks = nodes.worker().measure_peaks(session.threads);
    for (Session& each : profile.sessions) each.peaks = peaks;
  }
  weigh_runs(profile);
  return {std::move(profile), std::move(settled)};
}

void attach_model(Profile& profile, const Path& model) {
  if (profile.latency_instrument() == Instrument::kNone)
    fail("{} is a measurement, whose nodes were mapped to its own model when it was made. Leave out --model.",
         profile.name());
  if (profile.sessions.size() > 1)
    fail("{} holds several sessions. Name the one that --model is for with --session.", profile.name());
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
      {NoteCode::kMappedByName,
       "A trace has no graph, so its nodes were matched to the model by name. A fused node may hold "
       "more source nodes than are listed. ortprof run maps them all."});
}

}  // namespace ortprof
