#pragma once

#include <memory>

#include "ortprof/worker/workspace.hpp"

namespace ortprof {

struct PlainSession {
  std::unique_ptr<InferenceSession> session;
  Loaded loaded;
};

/// Creates the session whose latency is measured, finds inputs that run, and times the start.
PlainSession start_plain_session(Workspace& workspace);

}  // namespace ortprof
