#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ortprof/base/enum_names.hpp"
#include "ortprof/base/machine.hpp"
#include "ortprof/profile/settings.hpp"

// What was observed, and nothing that was concluded from it.
namespace ortprof {

/// The part that a run plays in generating a text.
ORTPROF_ENUM(Phase, kNone, kEncode, kPrefill, kDecode)

/// Stands for an index that has no value.
inline constexpr uint32_t kNone = UINT32_MAX;

/// kOther stands for a code that a later release saved.
ORTPROF_ENUM(NoteCode, kOther, kAccuracyLimited, kAmbiguousRuns, kAssumedDims, kBudgetSpent, kBusyMachine,
             kColdRun, kDeviceClock, kDeviceEventsLost, kDifferentInputs, kDifferentMachines,
             kDifferentMethods, kDifferentModels, kDifferentSettings, kDifferentTraffic, kDrift, kEmptyTensor,
             kEventCap, kFixedDims, kGraphCapture, kHostTimesOnly, kIncompleteRuns, kInterrupted, kIoBinding,
             kMappedByName, kMissingTool, kNoLossyRewrite, kNoNodeTimes, kNoRoofline, kNoSession,
             kNonFiniteOutputs, kNotInterleaved, kNotKept, kOneProcess, kOneStep, kOptionsUnused,
             kOtherVariants, kOutputsDiffer, kOutputsUnchecked, kOutsideAffinity, kPointFailed,
             kProbeOverhead, kProbesUnavailable, kProfiledInProgram, kProfiledLatency, kProviderChosen,
             kProviderUnavailable, kRateNotMet, kRepaired, kRepeatedProgram, kReplayDiffers, kRunsThinned,
             kRunsWithoutNodes, kRuntimeSkipped, kSamplesLeftOut, kSavedDiff, kSkippedFile, kTestData,
             kTruncated, kUnknownConfig)

/// Something that limits the figures.
struct Note {
  NoteCode code = NoteCode::kOther;
  std::string message;
  bool operator==(const Note&) const = default;
};

/// Adds the note unless an equal one is there.
void add_note(std::vector<Note>& notes, Note note);
bool has_note(const std::vector<Note>& notes, NoteCode code);

struct TensorShape {
  std::string type;  ///< as ORT spells it: "float", "int64"
  Dims dims;
  bool operator==(const TensorShape&) const = default;
};

/// What one call of a node took and gave. ORT lists neither prepacked weights nor sequences, so a
/// position here is not an input number.
struct Shapes {
  std::vector<TensorShape> inputs;
  std::vector<TensorShape> outputs;
  bool operator==(const Shapes&) const = default;
};

/// kExact: the node alone computes its source nodes. kGroup: it does so together with others. kInserted: ORT
/// added it, as a reorder, a cast or a copy.
ORTPROF_ENUM(Mapping, kUnknown, kExact, kGroup, kInserted)

/// How a tensor's memory ends. kFreed: after its last reader. kOverwritten: that reader's output takes it
/// over. kCarried: the next turn of a loop replaces it. kCollected: those of all turns stay until the loop
/// ends. kView: it has none of its own.
ORTPROF_ENUM(Fate, kFreed, kOverwritten, kCarried, kCollected, kView)

/// How long one output of a node takes memory.
struct Lifetime {
  std::string tensor;            ///< ORT's name, where the model has none for it
  uint32_t last_reader = kNone;  ///< of it or of any view of it; none for an output of the model
  Fate fate = Fate::kFreed;
};

/// A node's place in the user's model.
struct Origin {
  Mapping mapping = Mapping::kUnknown;
  std::vector<std::string> source_nodes;
  std::string module;  ///< "encoder/layer.0/attention"
  std::vector<uint32_t> producers;
  std::vector<std::string> tensors;  ///< for each output, the tensor of the model that it equals, or ""
  std::vector<Lifetime> lifetimes;   ///< for each output, if the graph that ran is known
  bool reads_only_weights = false;
  double denormal_share = 0;  ///< of its float weights
};

/// A node that ran. Its session, name, operator, provider, index and chain of parents identify it.
struct Node {
  std::string name;
  std::string op;
  std::string provider;
  uint32_t index = kNone;   ///< within its own graph
  uint32_t parent = kNone;  ///< the If, Loop or Scan that holds it
  uint32_t session = 0;
  bool partition = false;  ///< stands for a subgraph that a provider compiled
  std::optional<bool> uses_pool;
  Origin origin;
};

/// One call of one node.
struct Call {
  uint32_t run;
  uint32_t node;
  uint32_t shapes;
  float self_us;
  bool operator==(const Call&) const = default;
};

/// The part of a call's time in which its thread had no core. Only probes tell this.
struct Wait {
  uint32_t call;
  float us;
};

/// The work in one call of a node on given shapes.
struct Work {
  uint32_t node = 0;
  uint32_t shapes = 0;
  std::optional<double> flops;
  std::optional<double> bytes;
};

struct Kernel {
  std::string name;
  bool is_copy = false;
};

/// One kernel or copy on a device.
struct DeviceCall {
  uint32_t run;
  uint32_t node;  ///< kNone if no node launched it
  uint32_t shapes;
  uint32_t kernel;
  float device_us;
};

ORTPROF_ENUM(RunRole, kWarmup, kCounted, kSkipped)

/// One call of a session's Run.
struct Run {
  double start_us = 0;
  double duration_us = 0;
  float outside_us = 0;  ///< in no node
  RunRole role = RunRole::kCounted;
  Instrument instrument = Instrument::kOrt;
  Phase phase = Phase::kNone;
  uint32_t source = 0;      ///< which gives its session
  uint32_t sample = kNone;  ///< a trace does not know its inputs; a recorded run has the most like its own
  float weight = 1;         ///< how many runs it stands for
  float work = 1;           ///< of the recorded runs that it stands for, as a multiple of its sample's

  /// By which the times of its nodes go into a sum.
  double time_weight() const { return double{weight} * work; }
  /// Whether the times of its nodes count.
  bool counts_nodes() const { return role == RunRole::kCounted && instrument != Instrument::kNone; }
};

/// The place of a run in a generation.
struct GenerationStep {
  Phase phase = Phase::kNone;  ///< none for a model that only embeds tokens
  /// The new one that it leads to. kNone in the few steps on a short cache that follow, which do not count.
  uint32_t token = kNone;
  uint32_t cache_length = 0;
};

/// A prompt, and the tokens that a greedy loop made of it.
struct Generation {
  std::string model;  ///< the folder or file
  uint32_t prompt_tokens = 0;
  std::vector<int64_t> token_ids;  ///< the new ones
  uint64_t weight_bytes = 0;
  uint64_t cache_bytes = 0;  ///< at the end
  uint64_t cache_bytes_per_token = 0;
  bool shares_cache = false;  ///< one buffer is both the past and the present

  bool is_as_long_as(const Generation& other) const {
    return prompt_tokens == other.prompt_tokens && token_ids.size() == other.token_ids.size();
  }
};

/// One set of inputs.
struct Sample {
  std::string name;
  std::vector<Dims> shapes;  ///< of each of its session's inputs
  double weight = 1;         ///< of a kept one: how many of the program's runs it stands for
  double recorded_us = 0;    ///< of one that was replayed: the usual time of its runs in the program,
  double replayed_us = 0;    ///< and in the replay, with no instrument
  std::optional<GenerationStep>
      step;  ///< if it is one; `shapes` are then its new tokens and its cache's length
};

struct Startup {
  std::optional<double> load_us;
  std::optional<double> init_us;
  std::optional<double> first_run_us;
};

/// What a stretch of runs used.
struct Usage {
  double seconds = 0;
  double cpu_seconds = 0;
  double waiting_seconds = 0;  ///< summed over threads that were ready and had no core

  /// Of the time that threads wanted a core.
  double waiting_share() const;
  bool waited_for_cores() const;
  Usage& operator+=(const Usage& more);
};

struct ProcessMemory {
  uint64_t loaded_bytes = 0;  ///< resident before the first run
  uint64_t held_bytes = 0;    ///< resident after the last
  uint64_t peak_bytes = 0;
  uint64_t runtime_bytes = 0;  ///< resident before the session, and the code that it then read
  uint64_t arena_bytes = 0;    ///< that the CPU arena has reserved after the last run, where ORT tells
};

/// What the hook counted of a session in one run of a program. The profile may list only a part of these
/// runs.
struct Tally {
  uint64_t runs = 0;
  double run_us = 0;
  uint64_t creations = 0;
  double start_us = 0;
  uint32_t processes = 0;  ///< that created it
  size_t distinct_shapes = 0;
};

/// One creation of a session: in a trace, or in a process of ortprof's. A trace leaves all after `startup`
/// empty.
struct Source {
  std::string name;
  uint32_t session = 0;
  uint32_t incomplete = 0;  ///< runs
  Startup startup;
  Usage usage;  ///< of the counted runs with no instrument
  ProcessMemory memory;
  std::optional<double> typical_latency_us;  ///< the geometric mean of its blocks' medians
  std::optional<double> slowdown;            ///< of the runs with an instrument
  std::optional<double> probe_cost_us;
  std::optional<Tally> tally;   ///< if it was recorded; it then stands for all creations
  bool joins_previous = false;  ///< in one process, or one run of a program, with the source before it
};

/// A node's call, or a device's kernel, placed in time.
struct Span {
  uint32_t node = kNone;
  uint32_t kernel = kNone;
  uint32_t lane = 0;  ///< its thread, numbered within the run; unused for a kernel
  uint32_t depth = 0;
  double start_us = 0;  ///< from the start of the run
  double duration_us = 0;
  double bytes_in_use = 0;  ///< after the call, to 4 digits; 0 if the trace does not say
};

struct Timeline {
  uint32_t run = 0;
  std::vector<Span> spans;
};
inline constexpr size_t kMaxTimelineSpans = 50'000;

/// What ORT's `mem_*` statistics say of one provider's allocator.
struct Arena {
  std::string provider;
  int64_t peak_bytes = 0;
  int64_t held_bytes = 0;           ///< after the last node
  int64_t last_run_peak_bytes = 0;  ///< the most in use during the last run
  struct Raise {
    uint32_t node = 0;
    int64_t bytes = 0;
  };
  std::vector<Raise> raises;  ///< by how much each node raised the peak
};

/// A provider that a library of its own registered.
struct PluginProvider {
  std::string provider;
  std::string library;
  std::string registered_as;
  size_t first_device = 0;  ///< the built-in provider of the same name has those before it
};

struct Runtime {
  std::string version;
  std::string path;
  std::vector<std::string> providers;
  std::vector<PluginProvider> plugins;
  bool has_tensorrt_package = false;  ///< whose import loads TensorRT in Python

  /// Release 1.N has API version N. That of a trace, or of a later major release, counts as the newest.
  int api_version() const;
  /// Null for a provider that is built in.
  const PluginProvider* plugin_for(std::string_view provider) const;
};

struct InputSummary {
  std::string name;
  std::string type;
  Dims shape;              ///< in the first sample
  std::string values;      ///< where they came from, in words
  Dims smallest, largest;  ///< the range of each size, if the samples differ in shape
  bool operator==(const InputSummary&) const = default;
};

/// The most that ORT got out of this machine at the same thread count.
struct MachinePeaks {
  double gflops = 0;
  double int8_gops = 0;
  double dispatch_us = 0;  ///< the cost of a node that does next to nothing
  struct Bandwidth {
    double working_set_bytes = 0;
    double gb_per_s = 0;
  };
  std::vector<Bandwidth> bandwidth;  ///< from cache to main memory
};

/// One model with one set of options, however often it was created. A trace leaves all after `arenas` empty.
struct Session {
  std::string name;
  int pool_threads = 0;  ///< the caller and ORT's intra-op workers; 0 if the trace does not say
  std::vector<Arena> arenas;

  std::string model;
  std::string model_hash;  ///< of its file and its weights, by which a model is known
  SessionSettings settings;
  Traffic traffic;
  Runtime runtime;          ///< `providers` lists those that ran nodes
  int threads = 0;          ///< intra-op, as ORT resolved them
  int reachable_cores = 0;  ///< that some thread of its process may run on
  Machine machine;
  std::vector<InputSummary> inputs;
  std::map<std::string, int64_t> dims;    ///< the named free dimensions that have one size in all samples
  std::vector<std::string> denotations;   ///< of the inputs' dimensions
  std::optional<double> batch;            ///< the mean size of the inputs' batch axis, if they have one
  std::vector<std::string> folded_nodes;  ///< in the model, and never run
  uint64_t weight_bytes = 0;              ///< in the optimised graph, without the next
  uint64_t prepacked_bytes = 0;           ///< of the weights that kernels keep in a layout of their own
  uint32_t weights_as_inputs = 0;
  uint32_t float_nbits_products = 0;  ///< MatMulNBits nodes that compute in float
  double padding_share = 0;           ///< of the positions under the samples' attention masks
  std::optional<MachinePeaks> peaks;

  // Of one that was recorded.
  std::string created_at;                          ///< "app.py:12"
  std::vector<std::string> unavailable_providers;  ///< that it asked for
  bool shares_pool = false;                        ///< with the other sessions of its environment
};

/// One run of a program. Where its threads overlap, a moment counts once, and for runs before starts.
struct ProgramRun {
  int exit_status = 0;
  int signal = 0;  ///< that ended it, if one did
  double wall_us = 0;
  double runs_us = 0;
  double start_us = 0;
  double cpu_us = 0;
  uint64_t peak_bytes = 0;  ///< of its largest process

  double outside_us() const { return wall_us - runs_us - start_us; }
};

/// A session's creation or one of its runs, from the start of the program.
struct Activity {
  uint32_t session = 0;
  uint32_t thread = 0;  ///< numbered by first use
  uint8_t is_start = 0;
  double start_us = 0;
  double duration_us = 0;
};

struct Program {
  std::vector<std::string> command;
  std::vector<ProgramRun> runs;
  std::vector<Activity> timeline;  ///< of its first run, by start
  bool is_timeline_cut = false;

  /// That of median length.
  const ProgramRun& typical_run() const;
};

/// Stands between all that produces timings and all that reads them. Indices point into its own lists.
struct Profile {
  std::vector<Session> sessions;
  std::vector<Source> sources;
  std::vector<Sample> samples;
  std::vector<Run> runs;    ///< those of one source and instrument are in the order of their start
  std::vector<Node> nodes;  ///< of one trace, in the order in which they first finish
  std::vector<Shapes> shapes;
  std::vector<Kernel> kernels;
  std::vector<Call> calls;               ///< by run, then in the order in which they finish
  std::vector<Wait> waits;               ///< by call
  std::vector<DeviceCall> device_calls;  ///< by run
  std::vector<Timeline> timelines;       ///< of a few runs
  std::vector<Work> work;
  std::vector<Note> notes;

  std::optional<Program> program;
  std::optional<Generation> generation;
  std::vector<std::string> overrides;  ///< the flags that changed a program or a kept workload
  std::string saved_as;                ///< the saved profile that it was read from, if any
  std::vector<Path> files_read;        ///< absolute, so that no output replaces one; not saved

  uint32_t session_of(const Run& run) const { return sources[run.source].session; }
  /// That of the runs which give the latency. A trace has only runs under ORT's profiler.
  Instrument latency_instrument() const {
    return !sessions.empty() && sessions.front().model.empty() ? Instrument::kOrt : Instrument::kNone;
  }
  /// Whether the runs with no instrument are a program's own, and the others stand for them.
  bool is_recorded() const { return sources.empty() || sources.front().tally.has_value(); }
  /// Whether it is a generation, or a part of one.
  bool has_steps() const { return !samples.empty() && samples.front().step.has_value(); }
  /// That of the runs which give the nodes' times.
  Instrument node_instrument() const;
  /// What the user called it.
  const std::string& name() const {
    return saved_as.empty() && !sources.empty() ? sources.front().name : saved_as;
  }
};

/// The names of the nodes that hold `node`, outermost first, joined by " > ".
std::string parent_path(const Profile& profile, uint32_t node);

}  // namespace ortprof
