#pragma once

#include "ortprof/measure/subject.hpp"

namespace ortprof {

struct Measured {
  Profile profile;
  Subject subject;  ///< with the providers and inputs that it ran on
};

/// Measures latency and node times, and writes the files that the options ask for.
Measured measure(const Subject& subject);

/// Maps a trace's nodes to `model`, as far as their names allow.
void attach_model(Profile& profile, const Path& model);

}  // namespace ortprof
