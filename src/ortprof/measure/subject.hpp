#pragma once

#include "ortprof/measure/kept_workload.hpp"
#include "ortprof/measure/model_folder.hpp"
#include "ortprof/measure/options.hpp"
#include "ortprof/measure/runtime_search.hpp"
#include "ortprof/measure/worker_process.hpp"

namespace ortprof {

/// One way to run one model, a generation, or the sessions of a workload.
struct Subject {
  RunOptions options;
  InputRequest inputs;
  RuntimeChoice runtime;
  std::string inputs_to_copy;  ///< see Job
  std::string model_hash;      ///< once it is known

  std::shared_ptr<const ScratchFolder> compiled_graphs;
  Path probed_folder;  ///< see NodeTimerRequest
  std::string_view timeout_option = "--timeout";

  std::shared_ptr<const KeptWorkload> workload;  ///< if it is that; `options` then hold overrides
  std::optional<KeptSession> kept;               ///< if it is one session of a workload
  std::optional<ModelFolder> generation;
  std::string session_name;                           ///< if it is one of several
  std::map<std::string, std::string> shared_buffers;  ///< see Job

  /// Checks the options, and finds the runtime. A kept workload of one session gives that session. With
  /// `generates`, a file does so even if the options do not ask for it.
  static Subject from(const RunOptions& options, InputRequest inputs, bool generates = false);
  /// Each session keeps the samples that fit its share of `seconds`, and all of them if those are infinite.
  static Subject of_workload(const RunOptions& options, KeptWorkload workload, double seconds);
  static Subject of_kept_folder(const RunOptions& options, double seconds);
  /// One for each session of a workload or a generation, and else itself.
  std::vector<Subject> parts() const;

  Job job() const;
  WorkerOptions worker_options() const {
    return {runtime.library, options.timeout_seconds, options.verbose, timeout_option};
  }
};

/// Fails for an option that says what to feed a model, since a program or a workload has its own inputs.
void check_fits_workload(const RunOptions& options);

/// The flags by which `options` change a program or a workload.
std::vector<std::string> override_flags(const RunOptions& options);

}  // namespace ortprof
