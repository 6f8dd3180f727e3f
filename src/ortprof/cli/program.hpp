#pragma once

#include <string>
#include <vector>

namespace ortprof {

/// The whole command-line program. Returns its exit status.
int run_program(const std::vector<std::string>& words);

}  // namespace ortprof
