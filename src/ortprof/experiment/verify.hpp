#pragma once

#include "ortprof/analysis/report.hpp"
#include "ortprof/measure/subject.hpp"

namespace ortprof {

/// Measures the remedies of a fresh measurement's findings. If the options say `verify`, that is each one
/// that ortprof can apply. Otherwise it is the settings that take about a second, and the causes that are
/// only reported once measured.
std::vector<RemedyTrial> try_remedies(const Report& report, const Subject& subject);

}  // namespace ortprof
