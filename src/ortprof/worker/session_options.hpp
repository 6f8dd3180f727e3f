#pragma once

#include "ortprof/worker/ort.hpp"

namespace ortprof {

/// What ortprof itself needs from a session, beyond the user's settings.
struct SessionExtras {
  Path trace_prefix;           ///< switches ORT's profiler on
  Path optimized_model;        ///< where to save it
  bool weights_apart = false;  ///< in a file beside that
  const Ort::CustomOpDomain* custom_ops = nullptr;
  bool io_binding = false;
  bool may_capture = false;  ///< a replayed graph shows no node, so only the latency is taken that way
};

/// For a graph that ORT has optimised, which must run as it is.
SessionSettings as_already_optimised(SessionSettings settings);

/// `settings` hold settled providers.
Ort::SessionOptions make_options(OrtLibrary& ort, const SessionSettings& settings,
                                 const SessionExtras& extras = {});

}  // namespace ortprof
