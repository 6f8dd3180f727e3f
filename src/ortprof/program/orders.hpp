#pragma once

#include "ortprof/base/recording_log.hpp"
#include "ortprof/measure/options.hpp"
#include "ortprof/profile/profile.hpp"

namespace ortprof {

/// Fails for an option that cannot be put into a running program.
void check_fits_program(const RunOptions& options);

/// What the hook is to change in the program's sessions.
recording::Facts orders_for(const RunOptions& options);

/// A session as the hook describes it.
Session session_from(const recording::Facts& facts);

}  // namespace ortprof
