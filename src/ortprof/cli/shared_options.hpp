#pragma once

#include "ortprof/cli/command.hpp"
#include "ortprof/cli/option_group.hpp"

// The options that several commands take.
namespace ortprof {

void add_runtime_options(const OptionGroup& group, RunOptions& run);
void add_session_options(CLI::App& app, RunOptions& run);
void add_session_choice(const OptionGroup& group, std::string& session);
void add_method(const OptionGroup& group, RunOptions& run);
/// Without `with_counts`, the command itself decides how much to run.
void add_run_options(CLI::App& app, RunOptions& run, bool with_counts = true);
void add_output_options(CLI::App& app, Command& command, bool with_view);
void add_run_range(const OptionGroup& group, Command& command);

}  // namespace ortprof
