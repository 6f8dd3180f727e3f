#include <algorithm>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/watcher.hpp"
#include "ortprof/graph/annotate.hpp"
#include "ortprof/graph/execution.hpp"
#include "ortprof/import/read_trace.hpp"
#include "ortprof/worker/node_timer.hpp"

namespace ortprof {
namespace {

/// ORT holds over a kilobyte for each event, and stops recording at a million.
constexpr double kEventBudget = 200'000;
constexpr double kBelowCap = 900'000;

/// Old releases add two fences to each node, and a subgraph adds one event to each call.
double count_events(const Workspace& workspace, size_t calls) {
  const GraphIndex* graph = workspace.graph();
  const bool has_subgraphs =
      graph == nullptr || graph->graphs.size() > 1 || !workspace.job.session.providers.empty();
  const double per_call = workspace.ort.api_version() < 21 ? 3 : 1;
  return static_cast<double>(calls) * (per_call + (has_subgraphs ? 1 : 0)) + 2;
}

double events_per_run(Workspace& workspace) {
  if (const std::optional<double> most = most_events_per_run(workspace);
      most && compiles_graph(workspace.job.session))
    return *most;
  const std::unique_ptr<InferenceSession> session = workspace.open(workspace.tracing());
  time_block(*session, workspace.inputs(), {.max_runs = 1});
  return count_events(workspace, workspace.read_own_trace(session->end_profiling()).calls.size());
}

class OrtProfiler final : public NodeTimer {
 public:
  OrtProfiler(Workspace& workspace, uint32_t warmup, const Rotation& rotation, InferenceSession* profiled)
      : workspace_(workspace), session_(profiled) {
    const double events = events_per_run(workspace);
    // The events of a session that also gives the latency add to the memory that is reported.
    const double wanted = std::min(kEventBudget / events, profiled != nullptr ? 500 : HUGE_VAL);
    const double fit = std::max(1.0, std::min(std::max(wanted, 6.0), kBelowCap / events));
    warmup_ = static_cast<uint32_t>(std::min<double>(warmup, fit / 2));
    ready = {static_cast<uint32_t>(fit) - warmup_, rotation};
    ready.rotation.in_turn = std::min(rotation.in_turn, ready.max_runs);
    if (session_ == nullptr) open_own_session();
    time({.min_runs = warmup_, .max_runs = warmup_, .rotation = ready.rotation});
  }

  Block time(const BlockRequest& request) override {
    Block block = time_block(*session_, workspace_.inputs(), request);
    std::ranges::copy(block.samples, std::back_inserter(samples_));
    samples_.resize(samples_.size() + block.latency_us.size() - block.samples.size());
    return block;
  }

  Collected collect() override {
    trace = session_->end_profiling();
    own_session_.reset();
    Profile profile = workspace_.read_own_trace(trace, true);
    // The session may have run before this timer took it.
    const size_t earlier = profile.runs.size() - std::min(profile.runs.size(), samples_.size());
    for (size_t at = 0; Run& run : profile.runs) {
      run.role = at < earlier + warmup_ ? RunRole::kWarmup : RunRole::kCounted;
      run.sample = at < earlier ? 0 : samples_[at - earlier];
      ++at;
    }
    if (saved_) {
      const Outline optimised(workspace_.scratch / "optimized.onnx");
      workspace_.annotate(profile, optimised.graph, learn_execution(optimised.graph, profile).profiled,
                          ready.rotation);
    } else if (workspace_.graph() != nullptr) {
      annotate_by_name(profile, *workspace_.graph(), Path(workspace_.job.model).parent_path());
    }
    return {.profile = std::move(profile)};
  }

 private:
  void open_own_session() {
    try {
      if (workspace_.graph() != nullptr && !compiles_graph(workspace_.job.session))
        own_session_ = workspace_.open(workspace_.tracing("optimized.onnx"));
      saved_ = own_session_ != nullptr;
    } catch (const Error&) {
      saved_ = false;  // a provider compiled some nodes, or the disk is full
    }
    if (!saved_) own_session_ = workspace_.open(workspace_.tracing());
    session_ = own_session_.get();
  }

  Workspace& workspace_;
  std::unique_ptr<InferenceSession> own_session_;
  InferenceSession* session_;
  uint32_t warmup_ = 0;
  std::vector<uint32_t> samples_;  ///< of each run
  bool saved_ = false;
};

}  // namespace

std::optional<double> most_events_per_run(const Workspace& workspace) {
  const GraphIndex* graph = workspace.graph();
  const auto repeats = [](const GraphIndex::Node& node) {
    return !node.subgraphs.empty() && node.op() != "If";
  };
  if (graph == nullptr || graph->model.functions_size() > 0 || std::ranges::any_of(graph->nodes, repeats))
    return std::nullopt;
  return count_events(workspace, graph->nodes.size());
}

std::unique_ptr<NodeTimer> start_ort_profiler(Workspace& workspace, uint32_t warmup, const Rotation& rotation,
                                              InferenceSession* profiled) {
  return std::make_unique<OrtProfiler>(workspace, warmup, rotation, profiled);
}

Path record_trace(Workspace& workspace, uint32_t runs) {
  runs = static_cast<uint32_t>(std::clamp<double>(kBelowCap / events_per_run(workspace), 1, runs));
  const std::unique_ptr<InferenceSession> session = workspace.open(workspace.tracing());
  const uint32_t samples = workspace.inputs().samples();
  time_block(*session, workspace.inputs(),
             {.min_runs = runs, .max_runs = runs, .rotation = {samples, std::min(samples, runs)}});
  return workspace.checked_whole(session->end_profiling());
}

}  // namespace ortprof
