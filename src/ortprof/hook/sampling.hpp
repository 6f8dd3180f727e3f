#pragma once

#include <span>

#include "ortprof/hook/recorder.hpp"

namespace ortprof::hook {

/// One input of a run. python/ortprof/_hook.py has its twin.
struct InputView {
  const char* name;
  const char* shared_output;  ///< which the run wrote into the same buffer, or null
  int32_t type;               ///< as ONNX numbers it
  int32_t rank;
  const int64_t* dims;
  const char* data;
  size_t bytes;
  const size_t* string_starts;  ///< in `data`, for each string
};

/// Whether a run would widen the session's sample, at a cost that the program can afford.
bool is_worth_keeping(const SessionFolder& session, const RunRecord& run);

/// Writes the inputs as ONNX's test data, in place of the sample that is most like another.
void keep_sample(const SessionFolder& session, const RunRecord& run, std::span<const InputView> inputs);

}  // namespace ortprof::hook
