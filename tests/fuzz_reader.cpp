// Any bytes must give a report in every form, or an Error.
#include "ortprof/api/ortprof.hpp"
#include "ortprof/import/read_trace.hpp"
#include "ortprof/profile/validate.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace ortprof;
  if (size == 0) return 0;
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  Profile profile;
  try {
    profile = read_trace(*open_memory(bytes), "fuzz", {.threads = 1, .block_bytes = size_t{64} << size % 8});
  } catch (const Error&) {
    return 0;
  }
  validate(profile);
  const Key key = profile.device_calls.empty() ? static_cast<Key>(size % 5) : Key::kKernel;
  const Result result = report(std::move(profile), {.view = {.by = {key}}});
  render(result, std::array{Format::kText, Format::kJson, Format::kSavedProfile}[size % 3], {.width = 80});
  return 0;
}
