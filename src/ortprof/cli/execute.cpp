#include <algorithm>
#include <array>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/files.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/cli/command.hpp"
#include "ortprof/import/read_trace.hpp"
#include "ortprof/measure/sweep_points.hpp"
#include "ortprof/measure/weight_guard.hpp"

namespace ortprof {
namespace {

void check_outputs(const Command& command, bool has_one_profile) {
  std::vector<Path> inputs;
  for (const Path& trace : command.traces) std::ranges::move(trace_files(trace), std::back_inserter(inputs));
  for (const RunOptions* side : {&command.run, &command.side_b}) {
    std::ranges::move(trace_files(side->model), std::back_inserter(inputs));
    inputs.insert(inputs.end(), side->command.begin(), side->command.end());
    for (const auto& [old, replacement] : side->replacements) inputs.insert(inputs.end(), {old, replacement});
    for (const InputFile& file : side->inputs) inputs.emplace_back(file.path);
  }
  for (const Path& file : command.outputs) {
    const Format format = format_of(file);
    if (command.action == Action::kRuntimes ? format > Format::kMarkdown
                                            : command.action >= Action::kTune && format == Format::kRunsCsv) {
      fail<UsageError>("{}: {} has no output of that form.", file.string(), to_string(command.action));
    }
    if (format >= Format::kExplorer && !has_one_profile)
      fail<UsageError>(
          "{}: only record, report, diff and a run with no sweep have figures for a graph viewer.",
          file.string());
    if (format == Format::kSavedProfile && !has_one_profile)
      fail<UsageError>("{}: only record, report, diff and a run with no sweep save a profile.",
                       file.string());
  }
  std::vector<Path> written;
  std::vector<Path> all = command.outputs;
  all.insert(all.end(), {command.run.save_trace, command.run.save_optimized, command.optimize.destination});
  for (const Path& file : all) {
    if (file.empty()) continue;
    check_destination(file, inputs);
    check_not_weights(file, std::array{command.run.model, command.side_b.model});
    const Path place = std::filesystem::absolute(file).lexically_normal();
    if (std::ranges::count(written, place) > 0)
      fail<UsageError>("{} is named for two outputs.", file.string());
    written.push_back(place);
  }
}

}  // namespace

void Command::take_model_from_outputs() {
  const auto is_model = [](const Path& file) { return lowercase(file.extension().string()) == ".onnx"; };
  if (std::ranges::count_if(outputs, is_model) > 1) fail<UsageError>("optimize writes one model.");
  if (const auto model = std::ranges::find_if(outputs, is_model); model != outputs.end())
    optimize.destination = *model;
  if (std::ranges::count(outputs, ".ort", &Path::extension) > 0)
    fail<UsageError>("optimize writes a model as .onnx.");
  std::erase_if(outputs, is_model);
}

Result execute(const Command& command) {
  const bool is_sweep = command.action == Action::kRun && sweep_points(command.run).size() > 1;
  check_outputs(command, !is_sweep && command.action < Action::kTune);
  RunOptions options = command.run;
  if (!command.session.empty()) options.only_session = command.session;
  if (is_sweep) return sweep(options, command.view);
  if (command.action == Action::kRun) return run(options, command.view);
  if (command.action == Action::kRecord) return record(options, command.view);
  if (command.action == Action::kReport) return report(command.traces, command.report_options());
  if (command.action == Action::kDiff) return diff(command.run, command.side_b, command.diff_options());
  TuneOptions tuning = command.tune;
  tuning.title = command.view.title;
  if (command.action == Action::kTune) return tune(options, tuning);
  OptimizeOptions rewriting = command.optimize;
  rewriting.title = command.view.title;
  if (command.action == Action::kOptimize) return optimize(options, rewriting);
  return list_runtimes(command.run.runtime, command.run.session.plugins);
}

}  // namespace ortprof
