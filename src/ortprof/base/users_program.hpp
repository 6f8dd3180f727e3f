#pragma once

#include <map>
#include <string>
#include <vector>

#include "ortprof/base/process.hpp"

namespace ortprof {

struct ProgramOutcome {
  Ending ending;
  int64_t start_ns = 0, end_ns = 0;  ///< on the monotonic clock
  double cpu_seconds = 0;
  uint64_t peak_bytes = 0;  ///< of its largest process
};

using Variables = std::map<std::string, std::string>;

/// With this process's streams and terminal, and with `variables` added to its environment. A signal that is
/// sent to this process alone goes on to the program, and none ends this process meanwhile.
ProgramOutcome run_in_foreground(const std::vector<std::string>& command, const Variables& variables);

/// With its output in two files. Its input is this process's from the start, if that is a file, and else
/// empty. An interrupt or the time limit kills it.
ProgramOutcome run_unattended(const std::vector<std::string>& command, const Variables& variables,
                              const Path& output, const Path& errors, double timeout_seconds);

}  // namespace ortprof
