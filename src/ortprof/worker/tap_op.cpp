#include "ortprof/worker/tap_op.hpp"

#include <cstring>

#include "ortprof/graph/taps.hpp"
#include "ortprof/graph/tensors/element_type.hpp"

namespace ortprof {

void TapOp::compute(size_t id, OrtKernelContext* context) const {
  const Ort::KernelContext kernel(context);
  const Ort::UnownedValue input(const_cast<OrtValue*>(static_cast<const OrtValue*>(kernel.GetInput(0))));
  const auto info = input.GetTensorTypeAndShapeInfo();
  tensor_.type = info.GetElementType();
  tensor_.dims = info.GetShape();
  tensor_.bytes.assign(
      static_cast<const char*>(Ort::UnownedValue(input).GetTensorMutableRawData()),
      static_cast<size_t>(element_type(tensor_.type).bytes_for(element_count(tensor_.dims))));
  try {
    if (!failure) on_tensor(id, tensor_);
  } catch (...) {
    failure = std::current_exception();
  }
  Ort::UnownedValue output = kernel.GetOutput(0, tensor_.dims);
  if (!failure && !tensor_.bytes.empty())
    std::memcpy(output.GetTensorMutableRawData(), tensor_.bytes.data(), tensor_.bytes.size());
}

TapOp::TapOp() : OrtCustomOp(any_tensor_op()), domain(kTapDomain) {
  struct TapKernel {
    size_t id;
    const TapOp& op;
  };
  GetName = [](const OrtCustomOp*) { return kTapOp; };
  GetOutputTypeCount = [](const OrtCustomOp*) -> size_t { return 1; };
  CreateKernel = [](const OrtCustomOp* op, const OrtApi*, const OrtKernelInfo* info) -> void* {
    return new TapKernel{static_cast<size_t>(Ort::ConstKernelInfo(info).GetAttribute<int64_t>("id")),
                         *static_cast<const TapOp*>(op)};
  };
  KernelCompute = [](void* state, OrtKernelContext* context) {
    const TapKernel& kernel = *static_cast<TapKernel*>(state);
    kernel.op.compute(kernel.id, context);
  };
  KernelDestroy = [](void* state) { delete static_cast<TapKernel*>(state); };
  domain.Add(this);
}

}  // namespace ortprof
