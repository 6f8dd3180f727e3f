#pragma once

#include "ortprof/analysis/findings/evidence.hpp"

namespace ortprof {

/// The few findings with the most time at stake.
std::vector<Finding> find_causes(const Report& report, size_t most = 4);

/// Those whose remedies were measured and did not help, which `find_causes` leaves out.
std::vector<Finding> find_ruled_out(const Report& report);

// These cost nothing on some machines, and so are reported only once they are measured.
std::optional<Finding> suspect_denormal_weights(const Evidence& evidence);
std::optional<Finding> suspect_costly_batch(const Evidence& evidence);

// Each rule has the file of its name.
namespace rules {
std::optional<Finding> provider_fallback(const Evidence& evidence);
std::optional<Finding> host_device_copies(const Evidence& evidence);
std::optional<Finding> many_partitions(const Evidence& evidence);
std::optional<Finding> slow_integer_ops(const Evidence& evidence);
std::optional<Finding> unfused_qdq(const Evidence& evidence);
std::optional<Finding> fp16_casts(const Evidence& evidence);
std::optional<Finding> all_logits(const Evidence& evidence);
std::optional<Finding> cache_copies(const Evidence& evidence);
std::optional<Finding> denormals(const Evidence& evidence);
std::optional<Finding> layout_changes(const Evidence& evidence);
std::optional<Finding> unfused_attention(const Evidence& evidence);
std::optional<Finding> dispatch_bound(const Evidence& evidence);
std::optional<Finding> too_many_threads(const Evidence& evidence);
std::optional<Finding> threads_do_not_help(const Evidence& evidence);
std::optional<Finding> slow_new_shapes(const Evidence& evidence);
std::optional<Finding> slow_start(const Evidence& evidence);
std::optional<Finding> memory_held(const Evidence& evidence);
std::optional<Finding> profiler_distortion(const Evidence& evidence);
std::optional<Finding> padding(const Evidence& evidence);
std::optional<Finding> costly_batch(const Evidence& evidence);
std::optional<Finding> weights_as_inputs(const Evidence& evidence);
std::optional<Finding> weight_dequantised(const Evidence& evidence);
std::optional<Finding> nbits_level(const Evidence& evidence);
std::optional<Finding> zipmap(const Evidence& evidence);
std::optional<Finding> parallel_mode(const Evidence& evidence);
std::optional<Finding> idle_gaps(const Evidence& evidence);
std::optional<Finding> optimizer_off(const Evidence& evidence);

// These look at all sessions of a program together.
std::optional<Finding> session_rebuilt(const Evidence& evidence);
std::optional<Finding> pools_compete(const Evidence& evidence);
std::optional<Finding> arena_off(const Evidence& evidence);
}  // namespace rules

}  // namespace ortprof
