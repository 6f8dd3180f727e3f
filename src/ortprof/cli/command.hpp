#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "ortprof/api/ortprof.hpp"

namespace ortprof {

/// kPrint only shows a message.
ORTPROF_ENUM(Action, kPrint, kRun, kRecord, kReport, kDiff, kTune, kOptimize, kRuntimes)

/// One command line, or one call from Python, understood.
struct Command {
  Action action = Action::kPrint;
  std::string message;  ///< the help, the version or a completion script

  std::vector<Path> traces;
  RunOptions run;  ///< also side A of a diff
  RunOptions side_b;
  View view;
  std::optional<RunRange> run_range;
  std::string session;
  std::array<std::string, 2> labels;
  TuneOptions tune;
  OptimizeOptions optimize;
  double threshold = kDefaultThreshold;
  bool accuracy = false;
  std::optional<double> fail_if_slower, fail_if_larger;

  Format format = Format::kText;
  std::vector<Path> outputs;

  /// For optimize, an output that ends in .onnx is the model.
  void take_model_from_outputs();
  ReportOptions report_options() const { return {view, {run.warmup, run_range}, run.model, session}; }
  DiffOptions diff_options() const { return {view, run_range, threshold, {}, labels, session, accuracy}; }
};

/// `words` come after the program's name. Throws UsageError.
Command parse_command(std::vector<std::string> words);

/// Turns what both sides of a diff were told into one side's options. What `add_own` sets in `options`
/// replaces the common providers, and the common size, value or file of an input.
void add_side_options(RunOptions& options, const std::function<void()>& add_own);

/// Adds the flags in `words`, which `option` gave. Returns the side's label, if they hold one.
std::string parse_side_flags(const std::string& option, const std::string& words, RunOptions& options);

/// Checks the files to be written, then does the work. Writing `outputs` is left to the caller.
Result execute(const Command& command);

}  // namespace ortprof
