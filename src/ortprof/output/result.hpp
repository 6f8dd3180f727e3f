#pragma once

#include <variant>

#include "ortprof/analysis/diff/comparison.hpp"
#include "ortprof/analysis/report.hpp"
#include "ortprof/analysis/sweep.hpp"
#include "ortprof/experiment/tune/tuning.hpp"
#include "ortprof/measure/runtime_list.hpp"

namespace ortprof {

/// What a command gives. Every output is drawn from one of these, so no two can disagree.
using Result = std::variant<Report, Sweep, Comparison, Tuning, RuntimeList>;

std::vector<Note> notes_of(const Result& result);

}  // namespace ortprof
