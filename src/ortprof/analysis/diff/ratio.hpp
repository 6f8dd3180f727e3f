#pragma once

#include <span>

#include "ortprof/profile/conclusions.hpp"
#include "ortprof/stats/inference.hpp"

namespace ortprof {

/// `b` less `a`, by trimmed means. Paired samples were taken side by side, one for one.
Estimate trimmed_difference(std::span<const double> a, std::span<const double> b, bool paired);

/// `b` over `a`, from the logarithms of the samples.
Ratio ratio_of(std::span<const double> a, std::span<const double> b, bool paired);

bool outputs_agree(std::span<const OutputDifference> differences, double tolerance);

}  // namespace ortprof
