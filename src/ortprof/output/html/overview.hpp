#pragma once

#include <string>

#include "ortprof/experiment/optimize/optimization.hpp"
#include "ortprof/output/output.hpp"

namespace ortprof {

// The page's first screen, as HTML that needs no script.
std::string overview_html(const Report& report);
std::string overview_html(const Sweep& sweep);
std::string overview_html(const Comparison& comparison);
std::string overview_html(const Tuning& tuning);
std::string overview_html(const Optimization& optimization);

}  // namespace ortprof
