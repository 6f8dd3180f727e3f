#pragma once

#include "ortprof/base/fail.hpp"
#include "ortprof/base/resource_use.hpp"
#include "ortprof/base/stopwatch.hpp"
#include "ortprof/worker/inference_session.hpp"
#include "ortprof/worker/workload.hpp"

namespace ortprof {

/// Hears of each timed run of a single caller, outside the timed stretch.
class RunObserver {
 public:
  virtual ~RunObserver() = default;
  virtual void before_run() {}
  virtual void after_run(uint64_t /*turn*/, Clock::time_point /*start*/, Clock::time_point /*end*/) {}
};

/// Measures what a stretch of runs uses. A system call may cost the core, so it makes none within the
/// stretch.
class UsageMeter {
 public:
  void start();
  Usage stop() const;

 private:
  CpuClock cpu_clock_;
  double waited_before_ = seconds_waiting_for_a_core();
  double cpu_before_ = 0;
  // Each spans the readings of one figure. Of that figure, the stretch gets its own part.
  Stopwatch around_waiting_, around_cpu_, stretch_;
};

/// Calls `work` with a step's session, once that is fed. If ORT fails on one of several, the error names it.
auto on_step(Workload& workload, uint32_t step, const auto& work, size_t caller = 0) {
  try {
    return work(workload.prepare(step, caller));
  } catch (const Ort::Exception& error) {
    if (workload.name_of(step).empty()) throw;
    fail("the model does not run on {}. ONNX Runtime says: {}", workload.name_of(step), tidy_message(error));
  }
}

/// Those of a run that starts from empty shared buffers.
std::vector<NamedTensors> outputs_of(InferenceSession& session, SampleInputs& inputs, uint32_t sample);

Block time_block(Workload& workload, const BlockRequest& request, RunObserver* observer = nullptr);
Block time_block(InferenceSession& session, SampleInputs& inputs, const BlockRequest& request,
                 RunObserver* observer = nullptr);

}  // namespace ortprof
