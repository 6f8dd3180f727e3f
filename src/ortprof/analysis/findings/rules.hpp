#pragma once

#include "ortprof/analysis/findings/evidence.hpp"

namespace ortprof {

/// The few findings with the most time at stake.
std::vector<Finding> find_causes(const Report& report, size_t most = 4);

/// A suspicion of denormals, which costs nothing on some CPUs and so is reported only once measured.
std::optional<Finding> suspect_denormal_weights(const Evidence& evidence);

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

// These look at all sessions of a program together.
std::optional<Finding> session_rebuilt(const Evidence& evidence);
std::optional<Finding> pools_compete(const Evidence& evidence);
std::optional<Finding> arena_off(const Evidence& evidence);
}  // namespace rules

}  // namespace ortprof
