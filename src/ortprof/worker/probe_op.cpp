#include "ortprof/worker/probe_op.hpp"

#include "ortprof/graph/probes.hpp"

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

ProbeOp::ProbeOp() : OrtCustomOp{}, domain(kProbeDomain) {
  version = 16;  // the oldest API that ortprof loads
  GetName = [](const OrtCustomOp*) { return kProbeOp; };
  GetExecutionProviderType = [](const OrtCustomOp*) -> const char* { return nullptr; };
  GetInputTypeCount = [](const OrtCustomOp*) -> size_t { return 1; };
  GetOutputTypeCount = [](const OrtCustomOp*) -> size_t { return 0; };
  GetInputType =
      GetOutputType = [](const OrtCustomOp*, size_t) { return ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED; };
  GetInputCharacteristic =
      GetOutputCharacteristic = [](const OrtCustomOp*, size_t) { return INPUT_OUTPUT_REQUIRED; };
  GetInputMemoryType = [](const OrtCustomOp*, size_t) { return OrtMemTypeDefault; };
  GetVariadicInputMinArity = GetVariadicOutputMinArity = [](const OrtCustomOp*) { return 1; };
  GetVariadicInputHomogeneity = GetVariadicOutputHomogeneity = [](const OrtCustomOp*) { return 1; };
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
