#include "ortprof/measure/worker_process.hpp"

#include <nlohmann/json.hpp>

#include <csignal>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/stopwatch.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/base/watcher.hpp"
#include "ortprof/profile/json_fields.hpp"

namespace ortprof {
using nlohmann::json;

WorkerProcess::WorkerProcess(WorkerOptions options)
    : options_(std::move(options)),
      process_({own_helper("ortprof-worker"), scratch_.path(), options_.runtime,
                options_.verbose ? "verbose" : "quiet"},
               options_.verbose ? "/dev/stderr" : scratch_.path() / "log") {}

json WorkerProcess::call(WorkerCommand command, const json& argument, std::string_view activity) {
  process_.resume();
  process_.channel().send(encode_message({{"command", command}, {"argument", argument}}));
  // Counted in polls, so that time spent stopped by Ctrl-Z is no hang.
  constexpr double kPollSeconds = 0.1;
  for (int silent_polls = 0;;) {
    check_interrupt();
    if (!process_.channel().wait(kPollSeconds)) {
      if (++silent_polls * kPollSeconds < options_.timeout_seconds) continue;
      process_.finish();
      fail(
          "ONNX Runtime timed out after {} s while {}, and was stopped. If it needs longer, raise "
          "{}.{}",
          options_.timeout_seconds, activity, options_.timeout_option, last_output(scratch_.path() / "log"));
    }
    const std::optional<std::string> bytes = process_.channel().receive();
    if (!bytes) {
      const Ending ending = process_.finish();
      fail("the worker process that holds ONNX Runtime crashed with {} while {}. {}{}", ending.describe(),
           activity,
           ending.signal == SIGKILL ? "It was killed, perhaps for lack of memory. Try smaller inputs."
                                    : "Try --opt-level none, or another --runtime or --provider.",
           last_output(scratch_.path() / "log"));
    }
    json message = decode_message(*bytes);
    if (message.contains("progress")) {
      report_progress(message["stage"].get<std::string>(), message["progress"]);
      silent_polls = 0;
      continue;
    }
    process_.suspend();
    if (!message.contains("error")) return std::move(message["result"]);
    if (message.contains("usage")) throw UsageError(message["error"].get<std::string>());
    throw Error(message["error"].get<std::string>());
  }
}

Loaded WorkerProcess::load(const Job& job) {
  return call(WorkerCommand::kLoad, job, "loading the model and running it once");
}

void WorkerProcess::interleave(const std::vector<WorkloadStep>& steps) {
  call(WorkerCommand::kInterleave, steps, "loading the models");
}

std::optional<double> WorkerProcess::end_profiling() {
  return call(WorkerCommand::kEndProfiling, {}, "writing its trace").get<Startup>().load_us;
}

NodeTimerReady WorkerProcess::start_node_timer(const NodeTimerRequest& request) {
  return call(WorkerCommand::kStartNodeTimer, request, "preparing to time nodes");
}

Block WorkerProcess::time(const BlockRequest& request) {
  return call(WorkerCommand::kTime, request, "running the model");
}

Collected WorkerProcess::collect() { return call(WorkerCommand::kCollect, {}, "collecting node times"); }

SavedOutputs WorkerProcess::save_outputs(const Rotation& rotation, uint32_t first_turn) {
  return call(WorkerCommand::kSaveOutputs, {{"rotation", rotation}, {"turn", first_turn}},
              "running the model");
}

Path WorkerProcess::save_trace(const Job& job, uint32_t runs) {
  return call(WorkerCommand::kSaveTrace, {{"job", job}, {"runs", runs}}, "recording a trace")
      .get<std::string>();
}

Path WorkerProcess::save_optimized(const Job& job, const std::string& file_name) {
  return call(WorkerCommand::kSaveOptimized, {{"job", job}, {"name", file_name}},
              "saving the optimised model")
      .get<std::string>();
}

void WorkerProcess::compare_outputs(const Rotation& rotation, uint32_t first_turn, const std::string& saved) {
  call(WorkerCommand::kCompareOutputs, {{"rotation", rotation}, {"turn", first_turn}, {"file", saved}},
       "comparing outputs");
}

std::vector<OutputDifference> WorkerProcess::finish_comparison() {
  return call(WorkerCommand::kFinishComparison, {}, "comparing outputs");
}

Profile WorkerProcess::start_taps(const Job& job, const Rotation& rotation, uint32_t runs) {
  return call(WorkerCommand::kStartTaps, {{"job", job}, {"rotation", rotation}, {"runs", runs}},
              "preparing to compare tensors");
}

SavedTensors WorkerProcess::run_taps(const TapRequest& request) {
  return call(WorkerCommand::kRunTaps, request, "comparing tensors");
}

TapFindings WorkerProcess::finish_taps() { return call(WorkerCommand::kFinishTaps, {}, "comparing tensors"); }

Feeds WorkerProcess::read_outputs(uint32_t sample) {
  Feeds outputs;
  for (const json& output : call(WorkerCommand::kReadOutputs, sample, "running the model")) {
    for (const json& tensor : output["tensors"])
      outputs[output["name"]].push_back({tensor["type"], tensor["dims"], tensor["bytes"], tensor["strings"]});
  }
  return outputs;
}

ChosenSamples WorkerProcess::choose_samples(const std::vector<uint32_t>& order, uint32_t to_write,
                                            const Path& folder) {
  return call(WorkerCommand::kChooseSamples,
              {{"order", order}, {"to_write", to_write}, {"folder", folder.string()}}, "reading samples");
}

std::vector<std::string> WorkerProcess::regroup_samples(const Rotation& rotation, Regrouping how,
                                                        const Path& folder) {
  return call(WorkerCommand::kRegroupSamples,
              {{"rotation", rotation}, {"how", how}, {"folder", folder.string()}}, "reading samples");
}

ModelSurvey WorkerProcess::survey(const Path& model) {
  return call(WorkerCommand::kSurvey, model.string(), "reading the model");
}

void WorkerProcess::edit_model(const Path& model, const std::vector<Rewrite>& edits,
                               const Path& destination) {
  call(WorkerCommand::kEditModel,
       {{"model", model.string()}, {"edits", edits}, {"destination", destination.string()}},
       "editing the model");
}

MachinePeaks WorkerProcess::measure_peaks(int threads) {
  return call(WorkerCommand::kMeasurePeaks, threads, "measuring the machine");
}

RuntimeDetails WorkerProcess::describe(const std::vector<std::string>& plugins) {
  return call(WorkerCommand::kDescribe, plugins, "listing its providers");
}

std::vector<std::vector<std::string>> WorkerProcess::weight_files(const std::vector<std::string>& models) {
  return call(WorkerCommand::kWeightFiles, models, "reading the models beside an output");
}

std::map<std::string, std::string> WorkerProcess::free_dims(const Path& model) {
  return call(WorkerCommand::kFreeDims, model.string(), "reading the model");
}

Generated WorkerProcess::start_generation(const GenerationJob& job) {
  return call(WorkerCommand::kStartGeneration, job, "generating for the first time");
}

Profile WorkerProcess::annotate(const Profile& profile, const Path& model) {
  return call(WorkerCommand::kAnnotate, {{"profile", profile}, {"model", model.string()}},
              "reading the model");
}

}  // namespace ortprof
