#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ortprof/base/files.hpp"
#include "ortprof/profile/measurement.hpp"
#include "ortprof/profile/tensor_shape.hpp"

namespace ortprof {

/// Stands for an index that has no value.
inline constexpr uint32_t kNone = UINT32_MAX;

/// Something that limits the figures.
struct Note {
  std::string code;
  std::string message;
  bool operator==(const Note&) const = default;
};

/// Adds the note unless an equal one is there.
void add_note(std::vector<Note>& notes, Note note);

enum class Mapping : uint8_t {
  kUnknown,
  kExact,     ///< this node alone computes its source nodes
  kGroup,     ///< it computes them together with other nodes
  kInserted,  ///< ORT added it: a reorder, a cast or a copy
};

/// A node's place in the user's model.
struct Origin {
  Mapping mapping = Mapping::kUnknown;
  std::vector<std::string> source_nodes;
  std::string module;  ///< "encoder/layer.0/attention"
  std::vector<uint32_t> producers;
  double denormal_share = 0;  ///< of its float weights
};

/// A node that ran. Its name, operator, provider, index and chain of parents identify it.
struct Node {
  std::string name;
  std::string op;
  std::string provider;
  uint32_t index = kNone;   ///< within its own graph
  uint32_t parent = kNone;  ///< the If, Loop or Scan that holds it
  bool partition = false;   ///< stands for a subgraph that a provider compiled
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

enum class RunRole : uint8_t { kWarmup, kCounted, kSkipped };

/// One profiled run.
struct Run {
  double start_us = 0;
  double duration_us = 0;
  float outside_us = 0;  ///< in no node
  RunRole role = RunRole::kCounted;
};

struct Startup {
  std::optional<double> load_us;
  std::optional<double> init_us;
  std::optional<double> first_run_us;
};

/// A trace, or a process, that gave the next `runs` runs.
struct Source {
  std::string name;
  uint32_t runs = 0;
  uint32_t incomplete = 0;
  Startup startup;
  std::optional<double> typical_latency_us;  ///< of a measurement: the geometric mean of its blocks' medians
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

/// Stands between all that produces timings and all that reads them. Indices point into its own lists.
struct Profile {
  std::vector<Node> nodes;  ///< of one trace, in the order in which they first finish
  std::vector<Shapes> shapes;
  std::vector<Kernel> kernels;
  std::vector<Source> sources;
  std::vector<Run> runs;
  /// By run, then in the order in which they finish.
  std::vector<Call> calls;
  std::vector<Wait> waits;               ///< by call
  std::vector<DeviceCall> device_calls;  ///< by run
  std::vector<Timeline> timelines;       ///< of a few runs

  int pool_threads = 0;  ///< the caller and ORT's intra-op workers; 0 if the trace does not say
  std::vector<Arena> arenas;

  std::vector<Work> work;
  std::vector<std::string> folded_nodes;  ///< in the user's model, and never run

  std::optional<Measurement> measurement;
  std::vector<Note> notes;
  std::vector<Profile> side_b;   ///< only in a saved diff, whose side A is this profile
  std::string saved_as;          ///< the saved profile that it was read from, if any
  std::vector<Path> files_read;  ///< absolute, so that no output replaces one; not saved

  /// The runs that give the latency: for a measurement, those with no profiler.
  size_t timed_runs() const { return measurement ? measurement->latency_us.size() : runs.size(); }
  Run timed_run(size_t number) const {
    if (!measurement) return runs[number];
    return {.duration_us = measurement->latency_us[number],
            .role = number < measurement->warmup ? RunRole::kWarmup : RunRole::kCounted};
  }

  /// What the user called it.
  const std::string& name() const { return saved_as.empty() ? sources.front().name : saved_as; }
};

/// The names of the nodes that hold `node`, outermost first, joined by " > ".
std::string parent_path(const Profile& profile, uint32_t node);

}  // namespace ortprof
