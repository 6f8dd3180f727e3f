#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "ortprof/graph/inputs/input_spec.hpp"
#include "ortprof/worker/values.hpp"

namespace ortprof {

/// What a worker runs. Latency, both instruments and the check of outputs see only this.
class Workload {
 public:
  virtual ~Workload() = default;
  virtual uint32_t samples() const = 0;
  /// Safe from several threads. It may read files, so call it outside a timed run.
  virtual std::shared_ptr<const Inputs> inputs_of(uint32_t sample) = 0;
  /// For a message; empty if there is only one.
  virtual std::string name_of(uint32_t sample) const = 0;
};

/// Samples that take turns. The first few stay in memory, and the others are read for each run, so that their
/// number changes neither what fits nor the memory that is reported.
class SampleWorkload final : public Workload {
 public:
  SampleWorkload(const OrtLibrary& ort, std::vector<InputPlan> plans)
      : ort_(ort), plans_(std::move(plans)), kept_(plans_.size()) {}

  uint32_t samples() const override { return static_cast<uint32_t>(plans_.size()); }
  std::shared_ptr<const Inputs> inputs_of(uint32_t sample) override;
  std::string name_of(uint32_t sample) const override { return plans_.size() > 1 ? plans_[sample].name : ""; }

 private:
  const OrtLibrary& ort_;
  std::vector<InputPlan> plans_;
  std::mutex mutex_;
  std::vector<std::shared_ptr<const Inputs>> kept_;
  double kept_bytes_ = 0;
};

}  // namespace ortprof
