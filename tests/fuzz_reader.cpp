// Any bytes must give a sound profile, or an Error.
#include "ortprof/base/fail.hpp"
#include "ortprof/import/read_trace.hpp"
#include "ortprof/profile/merge.hpp"
#include "ortprof/profile/validate.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace ortprof;
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  Recording recording;
  try {
    recording =
        read_recording(*open_memory(bytes), "fuzz", {.threads = 1, .block_bytes = size_t{64} << size % 8});
  } catch (const Error&) {
    return 0;
  }
  validate(recording.profile);
  ProfileMerger merger;
  merger.add(recording);
  merger.add(recording);
  validate(std::move(merger).finish().profile);
  return 0;
}
