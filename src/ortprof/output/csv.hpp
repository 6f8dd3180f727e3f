#pragma once

#include <string>

#include "ortprof/output/output.hpp"

namespace ortprof {

/// The result's main table, with the columns that its JSON has.
/// On a terminal, control characters are spelled out.
std::string write_csv(const Result& result, bool on_terminal);

/// A row for each run.
std::string write_runs_csv(const Result& result);

}  // namespace ortprof
