#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ortprof/measure/block.hpp"
#include "ortprof/measure/model_survey.hpp"
#include "ortprof/measure/runtime_list.hpp"
#include "ortprof/profile/input_request.hpp"
#include "ortprof/profile/serial.hpp"

// What a worker process is asked and answers. Each message is one CBOR object: a request has
// "command" and "argument"; an answer has "result" or "error"; "progress" may come before it.
namespace ortprof {

ORTPROF_ENUM(WorkerCommand, kUnknown, kLoad, kInterleave, kStartGeneration, kEndProfiling, kStartNodeTimer,
             kTime, kCollect, kSaveOutputs, kCompareOutputs, kFinishComparison, kSaveTrace, kSaveOptimized,
             kMeasurePeaks, kDescribe, kWeightFiles, kFreeDims, kAnnotate, kStartTaps, kRunTaps, kFinishTaps,
             kReadOutputs, kSurvey, kChooseSamples, kRegroupSamples, kEditModel)

struct Job {
  std::string model;
  SessionSettings session;
  bool io_binding = false;
  InputRequest inputs;
  std::string inputs_to_copy;  ///< another worker's `Loaded::input_plans`, to follow where they fit
  bool create_only = false;
  std::string cache_folder;        ///< for compiled graphs, shared by all processes of the subject
  bool may_stay_profiled = false;  ///< see `Loaded::is_profiled`
  std::map<std::string, std::string>
      shared_buffers;  ///< for an input of zeros, any output that is written over it
  std::string name;    ///< of a workload's session
};

/// One run of one of several sessions, numbered in the order of their loading.
struct WorkloadStep {
  uint32_t session = 0;
  uint32_t sample = 0;
};

/// The models are numbered in the order of their loading.
struct GenerationJob {
  std::string model;  ///< the folder or file, whose config files count
  uint32_t encoder = kNone, embedder = kNone, prefill = 0, decode = 0;
  uint32_t prompt_tokens = 0, new_tokens = 0;  ///< 0 leaves it to the worker
  InputRequest inputs;
};

/// A few of one session's steps, as fixed inputs of the same shapes, on which to time its nodes.
struct StepsForNodes {
  std::string input_plans;
  std::map<std::string, std::string> shared_buffers;
  std::vector<std::string> samples;  ///< their names; those of later tokens come first
  uint32_t later_tokens = 0;
};

struct Generated {
  Generation generation;
  std::vector<Sample> steps;
  std::vector<uint32_t> session_of_step;
  std::vector<InputSummary> inputs;  ///< of the prompt
  std::vector<std::string> files_read;
  Block first_pass;
  std::vector<StepsForNodes> for_nodes;  ///< of each session
};

struct Loaded {
  Session session;  ///< whose settings have only the providers that loaded
  std::vector<Sample> samples;
  std::string input_plans;  ///< which the host passes on unread
  bool is_random = false;   ///< its outputs change from run to run
  bool has_real_inputs = false;
  bool is_compiled = false;      ///< by a provider, which can take minutes
  bool restarts_cheaply = true;  ///< another process would compile nothing
  /// ORT's profiler is still on, so that this session can time the nodes too, and none need be compiled for
  /// that.
  bool is_profiled = false;
  std::vector<std::string> empty_outputs;
  std::vector<std::string> model_files, input_files;
  Source source;  ///< with the usage of the first run
  std::vector<Note> notes;
};

struct NodeTimerRequest {
  Job job;
  Instrument instrument = Instrument::kProbe;
  uint32_t warmup = 0;  ///< runs to leave out, for ORT's profiler
  Rotation rotation;
  std::string probed_folder;  ///< where a probed graph is kept for later processes with the same job, if any
};

struct NodeTimerReady {
  uint32_t max_runs = 0;  ///< what fits in memory, and under ORT's cap on events
  Rotation rotation;      ///< with fewer samples than were asked for, if those do not fit
};

struct Collected {
  Profile profile;
  std::optional<double> probe_cost_us;
};

/// The outputs of some turns, in a file of the worker's.
struct SavedOutputs {
  std::string file;
  uint32_t end_turn = 0;
};

/// Inner tensors of one run, in a file of the worker's.
struct SavedTensors {
  struct Entry {
    int type = 0;
    Dims dims;
    uint64_t offset = 0, bytes = 0;
    bool may_be_rearranged = false;  ///< see Tap
  };
  std::string file;
  std::map<std::string, std::vector<Entry>> tensors;  ///< in a loop, each comes many times
};

/// kSave keeps `tensors`. kCompare sets them against the other side's, and then runs again with each replaced
/// by that, which leaves its own error. kCompareAndSave also keeps what they were then. kWeigh replaces one
/// at a time, and sees what that does to the outputs.
ORTPROF_ENUM(TapJob, kSave, kCompare, kCompareAndSave, kWeigh)

struct TapRequest {
  TapJob job = TapJob::kSave;
  uint32_t sample = 0;
  std::vector<std::string> tensors;
  SavedTensors theirs;
};

/// What all requests since the last of these showed.
struct TapFindings {
  std::map<std::string, OutputDifference> errors, own_errors;
  std::map<std::string, double> effects;  ///< the largest error of an output
  struct NonFinite {
    std::string tensor, sample;
    uint32_t node = 0;
    bool is_nan = false;
  };
  std::vector<NonFinite> non_finite;  ///< in the order in which they came
  std::string failure;                ///< of a run on replaced tensors
};

ORTPROF_DECLARE_JSON(SavedTensors);
ORTPROF_DECLARE_JSON(TapRequest);
ORTPROF_DECLARE_JSON(TapFindings);
ORTPROF_DECLARE_JSON(Job);
ORTPROF_DECLARE_JSON(WorkloadStep);
ORTPROF_DECLARE_JSON(Loaded);
ORTPROF_DECLARE_JSON(GenerationJob);
ORTPROF_DECLARE_JSON(Generated);
ORTPROF_DECLARE_JSON(Rotation);
ORTPROF_DECLARE_JSON(NodeTimerRequest);
ORTPROF_DECLARE_JSON(NodeTimerReady);
ORTPROF_DECLARE_JSON(BlockRequest);
ORTPROF_DECLARE_JSON(Block);
ORTPROF_DECLARE_JSON(Collected);
ORTPROF_DECLARE_JSON(SavedOutputs);
ORTPROF_DECLARE_JSON(RuntimeDetails);

std::string encode_message(const nlohmann::json& message);
nlohmann::json decode_message(std::string_view bytes);

}  // namespace ortprof
