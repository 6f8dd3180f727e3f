#include <nlohmann/json.hpp>

#include <algorithm>
#include <future>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/watcher.hpp"
#include "ortprof/graph/model_file.hpp"
#include "ortprof/graph/probes.hpp"
#include "ortprof/profile/ort_names.hpp"
#include "ortprof/profile/provider.hpp"
#include "ortprof/profile/run_shapes.hpp"
#include "ortprof/worker/node_timer.hpp"
#include "ortprof/worker/probe_log.hpp"
#include "ortprof/worker/providers.hpp"

namespace ortprof {
namespace {

constexpr double kCallBudget = 1'500'000;

void check_applicable(const Workspace& workspace) {
  if (workspace.graph() == nullptr) fail("a model in ORT's own format cannot be edited");
  if (workspace.job.session.parallel > 0) fail("in parallel mode nodes may overlap");
}

struct TracedPass {
  Profile traced;
  std::vector<NamedTensors> first_outputs;
};

/// ORT's profiler makes and frees many small strings. On a thread of their own they stay out of the heap
/// that the timed runs allocate from, which they would leave scattered and slow.
TracedPass trace_pass(Workspace& workspace, InferenceSession& session, const Rotation& rotation) {
  TracedPass pass =
      std::async(std::launch::async, [&] {
        std::vector<NamedTensors> outputs = outputs_of(session, workspace.inputs(), 0);
        const uint32_t others = rotation.in_turn - 1;
        time_block(session, workspace.inputs(),
                   {.min_runs = others, .max_runs = others, .rotation = rotation, .first_turn = 1});
        return TracedPass{workspace.read_own_trace(session.end_profiling()), std::move(outputs)};
      }).get();
  if (pass.traced.runs.size() != rotation.in_turn) fail("the samples pass ONNX Runtime's cap on events");
  report_progress("Preparing to time nodes", 0.5);
  return pass;
}

void check_same(const TracedPass& original, TracedPass probed, bool is_random) {
  const Profile& a = original.traced;
  Profile& b = probed.traced;
  std::erase_if(b.calls, [&](const Call& call) { return b.nodes[call.node].name.starts_with(kProbePrefix); });
  const auto same_call = [&](const Call& x, const Call& y) {
    const Node& before = a.nodes[x.node];
    const Node& after = b.nodes[y.node];
    const bool unnamed = before.name == name_of_unnamed(before.op, before.index);
    return before.op == after.op && (unnamed || before.name == after.name) &&
           (is_random || a.shapes[x.shapes].outputs == b.shapes[y.shapes].outputs);
  };
  if (!std::ranges::equal(calls_of(a, 0), b.calls, same_call))
    fail("the probed model ran other nodes, or in another order");
  if (is_random) return;
  OutputComparison comparison;
  comparison.add(original.first_outputs, probed.first_outputs);
  for (const OutputDifference& difference : comparison.finish()) {
    if (!difference.agrees_within(0))
      fail("the probed model gave another value for output {}", difference.name);
  }
}

class ProbeTimer final : public NodeTimer, RunObserver {
 public:
  ProbeTimer(Workspace& workspace, Rotation rotation, const Path& kept_in) : workspace_(workspace) {
    check_applicable(workspace);
    // ORT holds over a kilobyte for each event of the pass that tells the samples' shapes.
    constexpr size_t kMostEvents = 200'000;
    rotation.in_turn = std::clamp(static_cast<uint32_t>(kMostEvents / (workspace.graph()->nodes.size() + 2)),
                                  1U, rotation.in_turn);
    folder_ = kept_in.empty() ? workspace.scratch : kept_in / std::to_string(rotation.in_turn);
    const Path kept_trace = folder_ / "traced";
    Profile traced = std::filesystem::exists(kept_trace) ? reopen(kept_trace) : make_probed(rotation);
    if (kept_in.empty())
      std::filesystem::remove(probed_model());
    else if (!std::filesystem::exists(kept_trace))
      write_atomically(kept_trace, encode_message(traced));
    const double runs = kCallBudget * rotation.in_turn / static_cast<double>(traced.calls.size() + 1);
    ready = {static_cast<uint32_t>(std::max(runs, 3.0)), rotation};
    log_.emplace(optimised_->graph, execution_, std::move(traced), rotation);
    session_->run();  // ORT applies its memory plan in the second run
  }

  Block time(const BlockRequest& request) override {
    Block block = time_block(*session_, workspace_.inputs(), request, this);
    log_->keep_timeline(op_.firings);
    return block;
  }

  Collected collect() override {
    session_.reset();
    auto [profile, profiled, probe_cost_us] = std::move(*log_).finish();
    workspace_.annotate(profile, optimised_->graph, profiled, ready.rotation, folder_);
    return {std::move(profile), probe_cost_us};
  }

 private:
  void before_run() override { op_.firings.clear(); }
  void after_run(uint64_t turn, Clock::time_point start, Clock::time_point end) override {
    log_->add_run(op_.firings, turn, start, end);
  }

  Path optimised_model() const { return folder_ / "optimized.onnx"; }
  Path probed_model() const { return folder_ / "probed.onnx"; }

  void study(const Profile& traced) {
    execution_ = learn_execution(optimised_.emplace(optimised_model()).graph, traced);
  }

  void open_probed(SessionExtras extras) {
    extras.custom_ops = &op_.domain;
    session_ = std::make_unique<InferenceSession>(workspace_.ort, probed_model(),
                                                  as_already_optimised(workspace_.job.session), extras);
  }

  /// These two return a pass of the unprobed graph under ORT's profiler.
  Profile make_probed(const Rotation& rotation) {
    std::filesystem::create_directories(folder_);
    // One session both saves and traces, since the names that ORT generates differ between sessions.
    TracedPass original =
        trace_pass(workspace_, *workspace_.open(workspace_.tracing(optimised_model())), rotation);
    study(original.traced);
    {
      onnx::ModelProto model = read_whole_model(optimised_model());
      add_probes(model, optimised_->graph, execution_);
      write_model(model, probed_model());
    }
    open_probed(workspace_.tracing());
    check_same(original, trace_pass(workspace_, *session_, {}), optimised_->graph.has_random_nodes());
    return std::move(original.traced);
  }
  Profile reopen(const Path& kept_trace) {
    Profile traced = decode_message(MappedFile(kept_trace).bytes());
    study(traced);
    open_probed({.io_binding = workspace_.job.io_binding});
    outputs_of(*session_, workspace_.inputs(), 0);
    return traced;
  }

  Workspace& workspace_;
  Path folder_;
  ProbeOp op_;
  std::optional<Outline> optimised_;
  Execution execution_;
  std::optional<ProbeLog> log_;
  std::unique_ptr<InferenceSession> session_;
};

}  // namespace

std::unique_ptr<NodeTimer> start_probes(Workspace& workspace, const Rotation& rotation, const Path& kept_in) {
  try {
    return std::make_unique<ProbeTimer>(workspace, rotation, kept_in);
  } catch (const Ort::Exception& error) {
    fail("ONNX Runtime rejects the probed model: {}", tidy_message(error));
  }
}

}  // namespace ortprof
