#include "ortprof/analysis/roofline.hpp"

#include <algorithm>

#include "ortprof/base/text.hpp"

namespace ortprof {
namespace {

bool multiplies_integers(const std::string& op) {
  return contains_any(op, {"Integer", "DynamicQuantizeMatMul", "DynamicQuantizeLSTM"}) ||
         is_one_of(op, {"QLinearConv", "QLinearMatMul", "QGemm", "QAttention"});
}

}  // namespace

double bandwidth_for(const MachinePeaks& peaks, double bytes) {
  const auto level = std::ranges::find_if(
      peaks.bandwidth, [&](const auto& measured) { return bytes <= 4 * measured.working_set_bytes; });
  return (level != peaks.bandwidth.end() ? *level : peaks.bandwidth.back()).gb_per_s;
}

void add_bounds(const Profile& profile, std::vector<Row>& node_rows) {
  if (profile.sessions.size() != 1) return;
  const std::optional<MachinePeaks>& measured = profile.sessions.front().peaks;
  if (!measured || measured->bandwidth.empty()) return;
  const MachinePeaks& peaks = *measured;
  double bytes_per_run = 0;
  for (const Row& row : node_rows) bytes_per_run += row.bytes.value_or(0);
  for (Row& row : node_rows) {
    if (row.typical_us <= 0 || row.calls_per_run <= 0) continue;
    const double dispatch_us = row.calls_per_run * peaks.dispatch_us;
    const double compute_us =
        row.flops.value_or(0) /
        (multiplies_integers(profile.nodes[row.node].op) ? peaks.int8_gops : peaks.gflops) / 1e3;
    // Between two calls, the rest of the run passes through the caches. A node that beats that level found
    // its data nearer.
    double memory_us = row.bytes.value_or(0) / bandwidth_for(peaks, bytes_per_run) / 1e3;
    if (memory_us > row.typical_us)
      memory_us =
          row.bytes.value_or(0) / bandwidth_for(peaks, row.bytes.value_or(0) / row.calls_per_run) / 1e3;
    const double limit_us = std::max({dispatch_us, compute_us, memory_us});
    constexpr double kStillDispatch = 5;
    if (!row.bytes && row.typical_us > kStillDispatch * dispatch_us)
      continue;  // it does work that is not counted
    row.bound = {limit_us == compute_us  ? BoundKind::kCompute
                 : limit_us == memory_us ? BoundKind::kMemory
                                         : BoundKind::kDispatch,
                 limit_us / row.typical_us};
  }
}

}  // namespace ortprof
