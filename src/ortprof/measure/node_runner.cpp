#include "ortprof/measure/node_runner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/interner.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/measure/generation_nodes.hpp"
#include "ortprof/profile/provider.hpp"
#include "ortprof/profile/run_shapes.hpp"
#include "ortprof/profile/tensor_shape.hpp"
#include "ortprof/profile/weights.hpp"
#include "ortprof/stats/summary.hpp"

namespace ortprof {
namespace {

/// Random data can make a model select nothing, and then all that follows has nothing to do.
void note_empty_tensor(Profile& profile, const Loaded& loaded) {
  if (loaded.has_real_inputs) return;
  const std::span<const Call> calls = calls_of(profile, 0);
  const auto first_empty = [&](std::initializer_list<std::string_view> ops) {
    return std::ranges::find_if(calls, [&](const Call& call) {
      const std::vector<TensorShape>& outputs = profile.shapes[call.shapes].outputs;
      return !outputs.empty() && element_count(outputs.front().dims) == 0 &&
             contains_any(profile.nodes[call.node].op, ops);
    });
  };
  const auto selection = first_empty({"Compress", "NonZero", "NonMaxSuppression", "TopK"});
  const auto idle = first_empty({"MatMul", "Gemm", "Conv", "RoiAlign", "LSTM", "GRU", "Attention"});
  if (loaded.empty_outputs.empty() && (selection == calls.end() || idle == calls.end())) return;
  const std::string cause =
      selection != calls.end()
          ? fmt::format("node {} gives an empty tensor", profile.nodes[selection->node].name)
          : fmt::format("output {} is empty", list_of(loaded.empty_outputs, 3));
  profile.notes.push_back(
      {NoteCode::kEmptyTensor, fmt::format("On these made-up inputs {}, so part of the model may have had "
                                           "nothing to do. Give a real sample with --input.",
                                           cause)});
}

}  // namespace

NodeRunner::NodeRunner(const LatencyRecord& latency, std::optional<Instrument> instrument,
                       const Rotation& rotation)
    : subject_(latency.subject),
      settling_seconds_(latency.settling_seconds()),
      worker_(latency.profiled_process),
      shares_process_(worker_) {
  subject_.inputs = {};  // it follows the plans of the other process
  if (!latency.sessions.empty()) {
    generation_ = std::make_unique<GenerationNodes>(latency, instrument);
    std::tie(instrument_, ready_.max_runs) = std::pair(generation_->instrument(), generation_->max_runs());
    return;
  }
  if (instrument == Instrument::kNone) return;
  std::string against_probes;
  if (const std::string& provider = latency.loaded.session.runtime.providers.front();
      provider != kCpuProvider) {
    against_probes =
        fmt::format("probes read the host's clock, which does not time {}.", short_provider_name(provider));
  } else if (instrument != Instrument::kOrt) {
    against_probes = try_instrument(Instrument::kProbe, rotation);
    if (against_probes.empty()) return;
  }
  if (instrument == Instrument::kProbe)
    fail("probes are not valid here: {} Use --method ort.", against_probes);
  const std::string reason = try_instrument(Instrument::kOrt, rotation);
  if (!reason.empty() && instrument) throw Error(reason);
  if (!reason.empty()) {
    notes_.push_back({NoteCode::kNoNodeTimes, "Nodes could not be timed: " + reason});
  } else if (!instrument) {
    notes_.push_back(
        {NoteCode::kProbesUnavailable,
         "Probes are not valid here, so ONNX Runtime's profiler timed the nodes: " + against_probes});
  }
}

NodeRunner::NodeRunner(NodeRunner&&) noexcept = default;
NodeRunner::~NodeRunner() = default;

std::string NodeRunner::try_instrument(Instrument instrument, const Rotation& rotation) {
  try {
    ready_ = worker().start_node_timer(
        {subject_.job(), instrument, subject_.options.warmup.value_or(2), rotation, subject_.probed_folder});
    instrument_ = instrument;
    return "";
  } catch (const Error& error) {
    if (!shares_process_) worker_.reset();
    return std::string(without_suffix(error.what(), ".")) + ".";
  }
}

WorkerProcess& NodeRunner::worker() {
  if (!worker_) worker_ = std::make_shared<WorkerProcess>(subject_.worker_options());
  return *worker_;
}

Block NodeRunner::run(BlockRequest request) {
  request.rotation = ready_.rotation;
  return generation_ ? generation_->run(request) : run_on(request);
}

Block NodeRunner::run_on(BlockRequest request) {
  // ORT's profiler would record the untimed runs too.
  request.settle_seconds =
      instrument_ == Instrument::kProbe ? std::max(request.settle_seconds, settling_seconds_) : 0;
  // Between spaced requests the caches cool and the pool's threads sleep, which the nodes must show too.
  request.traffic.rate = subject_.options.traffic.rate;
  Block block = worker_->time(request);
  medians_us_.push_back(block.median_run_us);
  return block;
}

std::optional<double> NodeRunner::slowdown(const Profile& joined, const LatencyRecord& latency) const {
  if (latency.reference_us.empty()) return std::nullopt;
  if (joined.samples.size() == 1) return median(medians_us_) / median(latency.reference_us);
  if (subject_.options.traffic.concurrency > 1 || subject_.options.traffic.rate > 0) return std::nullopt;
  return slowdown_by_sample(joined);
}

Profile NodeRunner::join_with(LatencyRecord latency) {
  if (generation_) return generation_->join_with(std::move(latency));
  Profile profile = std::move(latency.profile);
  if (!medians_us_.empty()) {
    auto [nodes, probe_cost_us] = worker_->collect();
    Session& session = profile.sessions.front();
    Session& seen = nodes.sessions.front();
    std::tie(session.pool_threads, session.arenas, session.folded_nodes) =
        std::tie(seen.pool_threads, seen.arenas, seen.folded_nodes);
    std::tie(session.weight_bytes, session.prepacked_bytes) =
        std::tie(seen.weight_bytes, seen.prepacked_bytes);
    // ORT applies its memory plan from the second run on, which the traced run never reached.
    for (Arena& arena : session.arenas) {
      const auto steady = static_cast<int64_t>(profile.sources.front().memory.arena_bytes);
      if (arena.provider == kCpuProvider && steady > 0) arena.held_bytes = steady;
    }
    std::erase_if(session.runtime.providers, [&](const std::string& provider) {
      return !nodes.nodes.empty() && std::ranges::count(nodes.nodes, provider, &Node::provider) == 0;
    });
    if (const std::vector<std::string>& names = latency.steps_for_nodes.samples; !names.empty()) {
      for (Run& run : nodes.runs)
        run.sample = static_cast<uint32_t>(
            std::ranges::find(profile.samples, names[run.sample], &Sample::name) - profile.samples.begin());
    }
    // The runs with calls go first, so that they keep their numbers.
    std::ranges::copy(profile.runs, std::back_inserter(nodes.runs));
    std::ranges::copy(nodes.notes, std::back_inserter(profile.notes));
    std::tie(nodes.sessions, nodes.sources, nodes.samples, nodes.notes, nodes.files_read) =
        std::tie(profile.sessions, profile.sources, profile.samples, profile.notes, profile.files_read);
    profile = std::move(nodes);
    profile.sources.front().probe_cost_us = probe_cost_us;
    profile.sources.front().slowdown = slowdown(profile, latency);
  }
  std::ranges::copy(notes_, std::back_inserter(profile.notes));
  note_empty_tensor(profile, latency.loaded);
  return profile;
}

}  // namespace ortprof
