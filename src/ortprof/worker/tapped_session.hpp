#pragma once

#include <fstream>

#include "ortprof/graph/taps.hpp"
#include "ortprof/graph/tensors/compare.hpp"
#include "ortprof/graph/tensors/layout.hpp"
#include "ortprof/worker/tap_op.hpp"
#include "ortprof/worker/workspace.hpp"

namespace ortprof {

/// The optimised graph of a model, with a tap on each tensor that the user's model has too. It holds one
/// tensor at a time, and only sums from one sample to the next.
class TappedSession {
 public:
  TappedSession(Workspace& workspace, const Rotation& rotation, uint32_t runs);

  /// Those runs of the graph without taps, under ORT's profiler.
  const Profile& traced() const { return traced_; }
  SavedTensors run(const TapRequest& request);
  TapFindings finish();

 private:
  struct Tally {
    std::optional<OutputComparison> error, own_error, effect;
    std::optional<ChannelMove> move;
    Finiteness worst = Finiteness::kFinite;
  };
  /// What one run does at each of the taps that it is about.
  struct Pass {
    std::optional<OutputComparison> Tally::* compares = nullptr;
    bool saves = false;
    bool replaces = false;
  };

  std::vector<NamedTensors> run_pass(const TapRequest& request, std::span<const std::string> tensors,
                                     const Pass& pass);
  void watch(size_t id, const HostTensor& tensor, uint32_t sample);
  void save(const Tap& tap, const HostTensor& tensor);
  /// Reads the other side's tensor into `pair_[0]`, in this side's layout.
  void read_theirs(size_t id, const SavedTensors::Entry& entry, const HostTensor& own);
  void compare(OutputComparison& comparison, HostTensor& own);
  void replace(const Tap& tap, HostTensor& own);
  void weigh(const TapRequest& request);

  Workspace& workspace_;
  Profile traced_;
  std::vector<Tap> taps_;
  HashMap<std::string, size_t> tap_named_;
  TapOp op_;
  std::unique_ptr<InferenceSession> session_;

  std::vector<Tally> tallies_;
  TapFindings findings_;
  SavedTensors saved_;
  std::fstream own_file_;
  std::ifstream their_file_;
  std::vector<NamedTensors> matrices_;             ///< of the sample, which may hold its mask
  std::array<std::vector<NamedTensors>, 2> pair_;  ///< keeps its memory from tap to tap
};

}  // namespace ortprof
