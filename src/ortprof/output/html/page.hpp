#pragma once

#include <string>

#include "ortprof/experiment/optimize/optimization.hpp"
#include "ortprof/output/output.hpp"

namespace ortprof {

// One file that holds its style, script and data, and may load nothing else.
std::string write_html(const Report& report);
std::string write_html(const Sweep& sweep);
std::string write_html(const Comparison& comparison);
std::string write_html(const Tuning& tuning);
std::string write_html(const Optimization& optimization);

}  // namespace ortprof
