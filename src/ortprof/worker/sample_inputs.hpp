#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "ortprof/worker/values.hpp"

namespace ortprof {

/// The inputs of each sample of one model. The first few stay in memory, and the others are read for each
/// run, so that their number changes neither what fits nor the memory that is reported.
class SampleInputs {
 public:
  /// `shared_buffers` is that of a Job. Each holds zeros at first, and serves all samples.
  SampleInputs(const OrtLibrary& ort, std::vector<InputPlan> plans,
               std::map<std::string, std::string> shared_buffers = {});

  uint32_t samples() const { return static_cast<uint32_t>(plans_.size()); }
  /// Safe from several threads. It may read files, so call it outside a timed run.
  std::shared_ptr<const Inputs> inputs_of(uint32_t sample);
  /// For a message; empty if there is only one.
  std::string name_of(uint32_t sample) const { return plans_.size() > 1 ? plans_[sample].name : ""; }
  const std::vector<InputPlan>& plans() const { return plans_; }
  /// So that the next run gives the same outputs as any other on its sample.
  void clear_shared_buffers();

 private:
  const OrtLibrary& ort_;
  std::vector<InputPlan> plans_;
  std::map<std::string, std::string> shared_outputs_;
  std::mutex mutex_;
  std::map<std::string, std::vector<char>> buffers_;  ///< large enough for any sample
  std::vector<std::shared_ptr<const Inputs>> kept_;
  double kept_bytes_ = 0;
};

}  // namespace ortprof
