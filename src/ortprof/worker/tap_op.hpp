#pragma once

#include <exception>
#include <functional>

#include "ortprof/graph/tensors/host_tensor.hpp"
#include "ortprof/worker/ort.hpp"

namespace ortprof {

/// The custom operator that shows a tensor to a function, and passes on what that leaves. It must outlive
/// each session that uses it.
class TapOp : private OrtCustomOp {
 public:
  TapOp();
  TapOp(const TapOp&) = delete;
  TapOp& operator=(const TapOp&) = delete;

  Ort::CustomOpDomain domain;
  std::function<void(size_t id, HostTensor&)> on_tensor;
  mutable std::exception_ptr failure;  ///< of that function, since nothing may be thrown through ORT

 private:
  void compute(size_t id, OrtKernelContext* context) const;

  mutable HostTensor tensor_;  ///< keeps its memory from call to call
};

}  // namespace ortprof
