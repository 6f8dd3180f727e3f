#pragma once

#include <memory>

#include "ortprof/worker/timed_runs.hpp"
#include "ortprof/worker/workspace.hpp"

namespace ortprof {

/// A session whose nodes are timed.
class NodeTimer {
 public:
  virtual ~NodeTimer() = default;
  virtual Block time(const BlockRequest& request) = 0;
  virtual Collected collect() = 0;

  NodeTimerReady ready;
  Path trace;  ///< after `collect`, ORT's own trace of the timed runs, if there is one
};

/// Fails, with the reason, where probes would not be valid.
std::unique_ptr<NodeTimer> start_probes(Workspace& workspace, const Rotation& rotation, const Path& kept_in);
/// In `profiled`, which must outlive the timer, or else in a session of its own.
std::unique_ptr<NodeTimer> start_ort_profiler(Workspace& workspace, uint32_t warmup, const Rotation& rotation,
                                              InferenceSession* profiled);

/// Empty if the graph does not bound them.
std::optional<double> most_events_per_run(const Workspace& workspace);

/// Records up to `runs` runs, and fewer if ORT's cap on events is near.
Path record_trace(Workspace& workspace, uint32_t runs);

}  // namespace ortprof
