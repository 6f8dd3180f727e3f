#include "ortprof/measure/protocol.hpp"

#include "ortprof/profile/json_fields.hpp"

namespace ortprof {

ORTPROF_DEFINE_JSON(RecordedTensor, input, node, type, dims)
ORTPROF_DEFINE_JSON(InputRequest, dims, shapes, values, files, seed, recorded)
ORTPROF_DEFINE_JSON(Job, model, session, io_binding, inputs, like, create_only)
ORTPROF_DEFINE_JSON(Loaded, runtime, session, threads, inputs, dims, batch, recipe, is_random,
                    has_real_inputs, empty_outputs, files_read, startup, first_usage, notes)
ORTPROF_DEFINE_JSON(ProfilerRequest, job, method, warmup)
ORTPROF_DEFINE_JSON(ProfilerReady, method, max_runs)
ORTPROF_DEFINE_JSON(BlockRequest, min_runs, max_runs, seconds, settle_seconds, traffic)
ORTPROF_DEFINE_JSON(Block, latency_us, usage, memory, median_run_us)
ORTPROF_DEFINE_JSON(Collected, profile, probe_cost_us)
ORTPROF_DEFINE_JSON(Device, provider, kind, vendor)
ORTPROF_DEFINE_JSON(RuntimeDetails, runtime, unloadable, devices)

std::string encode_message(const nlohmann::json& message) {
  std::string bytes;
  nlohmann::json::to_cbor(message, bytes);
  return bytes;
}

nlohmann::json decode_message(std::string_view bytes) { return nlohmann::json::from_cbor(bytes); }

}  // namespace ortprof
