#pragma once

#include "ortprof/measure/recorder.hpp"

namespace ortprof {

/// Measures latency and node times, and writes the files that the options ask for. Leaves in
/// `subject` the inputs that it chose.
Profile measure(Subject& subject);

/// Maps a trace's nodes to `model`, as far as their names allow.
void attach_model(Profile& profile, const Path& model);

}  // namespace ortprof
