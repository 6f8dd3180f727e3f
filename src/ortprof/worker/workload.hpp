#pragma once

#include "ortprof/measure/protocol.hpp"
#include "ortprof/worker/inference_session.hpp"
#include "ortprof/worker/sample_inputs.hpp"

namespace ortprof {

/// What a worker times: steps, each of which is one run of some session.
class Workload {
 public:
  virtual ~Workload() = default;

  virtual uint32_t steps() const = 0;
  /// Each concurrent caller has a number, below the last count given here.
  virtual void set_callers(size_t count) = 0;
  /// Returns the session to run, with its inputs. It may read files, so call it outside a timed run.
  virtual InferenceSession& prepare(uint32_t step, size_t caller) = 0;
  /// For a message; it may be empty.
  virtual std::string name_of(uint32_t step) const = 0;
};

/// One session, whose samples take turns.
class SampleWorkload final : public Workload {
 public:
  SampleWorkload(InferenceSession& session, SampleInputs& inputs) : session_(session), inputs_(inputs) {}

  uint32_t steps() const override { return inputs_.samples(); }
  void set_callers(size_t count) override { session_.set_callers(count); }
  InferenceSession& prepare(uint32_t step, size_t caller) override {
    session_.feed(inputs_.inputs_of(step), caller);
    return session_;
  }
  std::string name_of(uint32_t step) const override { return inputs_.name_of(step); }

 private:
  InferenceSession& session_;
  SampleInputs& inputs_;
};

/// The samples of several sessions, in a given order.
class InterleavedWorkload final : public Workload {
 public:
  InterleavedWorkload(std::vector<SampleWorkload> sessions, std::vector<WorkloadStep> steps)
      : sessions_(std::move(sessions)), steps_(std::move(steps)) {}

  uint32_t steps() const override { return static_cast<uint32_t>(steps_.size()); }
  void set_callers(size_t count) override {
    for (SampleWorkload& session : sessions_) session.set_callers(count);
  }
  InferenceSession& prepare(uint32_t step, size_t caller) override {
    return sessions_[steps_[step].session].prepare(steps_[step].sample, caller);
  }
  std::string name_of(uint32_t step) const override {
    return sessions_[steps_[step].session].name_of(steps_[step].sample);
  }

 private:
  std::vector<SampleWorkload> sessions_;
  std::vector<WorkloadStep> steps_;
};

}  // namespace ortprof
