#pragma once

#include <onnxruntime_cxx_api.h>

#include <vector>

#include "ortprof/base/stopwatch.hpp"

namespace ortprof {

struct Firing {
  int64_t id;
  int64_t ticks;
};

/// The custom operator that notes the time. It must outlive each session that uses it.
class ProbeOp : private OrtCustomOp {
 public:
  ProbeOp();
  ProbeOp(const ProbeOp&) = delete;
  ProbeOp& operator=(const ProbeOp&) = delete;

  Ort::CustomOpDomain domain;
  mutable std::vector<Firing> firings;
};

}  // namespace ortprof
