#pragma once

#include "ortprof/worker/ort.hpp"

namespace ortprof {

/// Times one-node models that suit the CPU provider best, and keeps the best run of each.
MachinePeaks measure_peaks(OrtLibrary& ort, const Path& scratch, int threads);

}  // namespace ortprof
