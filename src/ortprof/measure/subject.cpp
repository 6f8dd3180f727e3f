#include "ortprof/measure/subject.hpp"

#include "ortprof/base/range_check.hpp"

namespace ortprof {
namespace {

void check_ranges(const RunOptions& options) {
  constexpr uint32_t kMaxRuns = 20'000'000;
  check_range("--threads", options.session.threads, 0, 1024);
  check_range("--parallel", options.session.parallel, 0, 1024);
  check_range("--concurrency", options.traffic.concurrency, 1, 1024);
  check_range("--runs", options.runs.value_or(0), 0U, kMaxRuns);
  check_range("--warmup", options.warmup.value_or(0), 0U, kMaxRuns);
  check_range("--time", options.seconds.value_or(1), 0.001, 1e6);
  check_range("--timeout", options.timeout_seconds, 0.001, 1e9);
  if (options.traffic.rate != 0) check_range("--rate", options.traffic.rate, 0.01, 1e7);
  if (options.runs && options.seconds) fail<UsageError>("give --runs or --time, not both.");
}

void check_sizes(const RunOptions& options, const InputRequest& inputs) {
  constexpr int64_t kZero = 0;
  for (const auto& [name, size] : options.session.fixed_dims)
    check_range("--fix-dim", size, kZero, INT64_MAX);
  for (const auto& [name, size] : inputs.dims) check_range("--dim", size, kZero, INT64_MAX);
  for (const auto& [name, shape] : inputs.shapes) {
    for (const int64_t size : shape) check_range("--shape", size, kZero, INT64_MAX);
  }
}

}  // namespace

Subject Subject::from(const RunOptions& options, InputRequest inputs) {
  if (options.model.empty()) fail<UsageError>("name a model.");
  check_ranges(options);
  check_sizes(options, inputs);
  // ORT would write that file in every session, and over whatever is there.
  if (options.session.config.contains("session.optimized_model_filepath"))
    fail<UsageError>("--config session.optimized_model_filepath: use --save-optimized.");
  open_for_reading(options.model);
  return {.options = options,
          .inputs = std::move(inputs),
          .runtime = choose_runtime(options.runtime),
          .compiled_graphs = std::make_shared<ScratchFolder>()};
}

Job Subject::job() const {
  // A first run that counts must not be profiled, and a long warm-up would fill the trace.
  constexpr uint32_t kLongWarmup = 100;
  const uint32_t warmup = options.warmup.value_or(1);
  return {.model = options.model.string(),
          .session = options.session,
          .io_binding = options.traffic.io_binding,
          .inputs = inputs,
          .inputs_to_copy = inputs_to_copy,
          .create_only = options.runs == 0U,
          .cache_folder = compiled_graphs->path(),
          .may_stay_profiled = options.runs != 0U && options.method != Instrument::kNone && warmup > 0 &&
                               warmup <= kLongWarmup};
}

}  // namespace ortprof
