#pragma once

#include "ortprof/profile/profile.hpp"

namespace ortprof {

/// Tells prefill from decode in one trace of one session, if it is a decoder's. docs/traces.md gives the
/// rule.
void find_phases(Profile& profile);

/// The same for one recorded session, whose replays show the nodes for its runs.
void find_recorded_phases(Profile& profile);

/// Gives a phase to the sessions of an encoder and its decoders, which Optimum's names tell apart.
void name_phases(Profile& profile);

}  // namespace ortprof
