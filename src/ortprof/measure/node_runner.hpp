#pragma once

#include <memory>

#include "ortprof/measure/latency_runner.hpp"

namespace ortprof {

/// Times a subject's nodes block by block: in a process of its own, unless that of the latency is still
/// profiled.
class NodeRunner final : public Contestant {
 public:
  /// Tries the instrument of the options, or each in turn. If none works, and none was demanded, it times
  /// nothing.
  NodeRunner(const LatencyRecord& latency, std::optional<Instrument> instrument, const Rotation& rotation);

  NodeRunner(NodeRunner&&) noexcept;
  ~NodeRunner() override;

  Instrument instrument() const { return instrument_; }
  const NodeTimerReady& ready() const { return ready_; }
  /// Only if it has an instrument.
  Block run(BlockRequest request) override;

  /// The same on the request's own rotation, which must start as that of `ready` does.
  Block run_on(BlockRequest request);
  /// One profile of the latency and the nodes.
  Profile join_with(LatencyRecord latency);
  /// For a file that needs a session of its own. After `join_with`, it holds any trace of the timed runs.
  WorkerProcess& worker();

 private:
  /// Returns why it failed, if it did. Even a crash leaves the other instrument to try.
  std::string try_instrument(Instrument instrument, const Rotation& rotation);
  std::optional<double> slowdown(const Profile& joined, const LatencyRecord& latency) const;

  Subject subject_;
  double settling_seconds_;
  std::shared_ptr<WorkerProcess> worker_;
  bool shares_process_;
  Instrument instrument_ = Instrument::kNone;
  NodeTimerReady ready_;
  std::vector<double> medians_us_;
  std::vector<Note> notes_;
  std::unique_ptr<class GenerationNodes> generation_;  ///< does all of the work, if the subject is one
};

}  // namespace ortprof
