#pragma once

#include "ortprof/measure/options.hpp"
#include "ortprof/program/session_log.hpp"

namespace ortprof {

/// The session's recorded runs, and no nodes.
Profile profile_without_nodes(const LoggedSession& logged);

/// With the times of its nodes: from the trace that the program wrote, or else from a replay of its samples.
/// Where neither works, a note says why.
Profile profile_with_nodes(const LoggedSession& logged, const RunOptions& options);

}  // namespace ortprof
