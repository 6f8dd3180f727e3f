#pragma once

#include "ortprof/analysis/report.hpp"
#include "ortprof/measure/subject.hpp"

namespace ortprof {

/// Measures the remedies of a fresh measurement's findings: all that are settings if the options
/// say `verify`, and otherwise only the one that is not reported unmeasured.
std::vector<RemedyTrial> try_remedies(const Report& report, const Subject& subject);

}  // namespace ortprof
