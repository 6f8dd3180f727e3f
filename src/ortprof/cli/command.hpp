#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ortprof/api/ortprof.hpp"

namespace ortprof {

/// One command line, understood.
struct Command {
  std::string name;     ///< "run", "report", "diff", "tune" or "runtimes"; empty if only `message` is wanted
  std::string message;  ///< the help, the version or a completion script

  std::vector<Path> traces;
  RunOptions run;  ///< also side A of a diff
  RunOptions side_b;
  View view;
  std::string run_range;
  TuneOptions tune;
  double threshold = kDefaultThreshold;
  std::optional<double> fail_if_slower;

  Format format = Format::kText;
  std::vector<Path> outputs;

  ReportOptions report_options() const { return {view, {run.warmup, run_range}, run.model}; }
};

/// `words` come after the program's name. Throws UsageError.
Command parse_command(std::vector<std::string> words);

/// Checks the files to be written, then does the work. Writing `outputs` is left to the caller.
Result execute(const Command& command);

}  // namespace ortprof
