#pragma once

#include "ortprof/measure/options.hpp"
#include "ortprof/measure/runtime_search.hpp"
#include "ortprof/measure/worker_process.hpp"

namespace ortprof {

/// One way to run one model.
struct Subject {
  RunOptions options;
  InputRequest inputs;
  RuntimeChoice runtime;
  std::string inputs_to_copy;  ///< see Job
  std::string model_hash;      ///< once it is known

  std::shared_ptr<const ScratchFolder> compiled_graphs;
  std::string_view timeout_option = "--timeout";

  /// Checks the options, and finds the runtime.
  static Subject from(const RunOptions& options, InputRequest inputs);

  Job job() const;
  WorkerOptions worker_options() const {
    return {runtime.library, options.timeout_seconds, options.verbose, timeout_option};
  }
};

}  // namespace ortprof
