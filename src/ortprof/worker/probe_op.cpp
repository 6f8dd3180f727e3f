#include "ortprof/worker/probe_op.hpp"

#include "ortprof/graph/probes.hpp"
#include "ortprof/worker/ort.hpp"

namespace ortprof {
namespace {

struct Probe {
  int64_t id;
  Firings& firings;
};

}  // namespace

void Firings::add_long_gap() {
  const double before_us = std::exchange(waited_us_, waiting_.microseconds());
  last_ticks_ = counter.now();
  long_gaps.push_back({all.size() - 1, waited_us_ - before_us, last_ticks_ - all.back().ticks});
}

ProbeOp::ProbeOp() : OrtCustomOp(any_tensor_op()), domain(kProbeDomain) {
  GetName = [](const OrtCustomOp*) { return kProbeOp; };
  GetOutputTypeCount = [](const OrtCustomOp*) -> size_t { return 0; };
  CreateKernel = [](const OrtCustomOp* op, const OrtApi*, const OrtKernelInfo* info) -> void* {
    return new Probe{Ort::ConstKernelInfo(info).GetAttribute<int64_t>("id"),
                     static_cast<const ProbeOp*>(op)->firings};
  };
  KernelCompute = [](void* state, OrtKernelContext*) {
    const Probe& probe = *static_cast<Probe*>(state);
    probe.firings.add(probe.id);
  };
  KernelDestroy = [](void* state) { delete static_cast<Probe*>(state); };
  domain.Add(this);
}

}  // namespace ortprof
