#include "ortprof/analysis/findings/rules.hpp"

namespace ortprof {

std::optional<Finding> rules::slow_start(const Evidence& evidence) {
  const double load_us = evidence.report.startup.load_us.value_or(0);
  const double init_us = evidence.report.startup.init_us.value_or(0);
  const double total_us = load_us + init_us;
  const bool has_large_graph =
      evidence.profile.nodes.size() + evidence.session.folded_nodes.size() >= 5000 && total_us > 1e5;
  const bool dwarfs_a_run = total_us >= 1e6 && total_us >= 100 * evidence.run_us;
  if (!has_large_graph && !dwarfs_a_run) return std::nullopt;
  constexpr double kRunsPerSession = 1000;  // only to rank this among costs that each run pays
  return Finding{
      .message = fmt::format("Creating the session takes {}: {} to load, and {} to optimise and prepare.",
                             format_time(total_us), format_time(load_us), format_time(init_us)),
      .time_at_stake_us = total_us / kRunsPerSession,
      .advice =
          "Create it once and reuse it. Or save the optimised model, and load that with --opt-level none on "
          "the same kind of CPU.",
      .flags = "--save-optimized optimized.onnx",
      .python = R"(options.optimized_model_filepath = "optimized.onnx")"};
}

}  // namespace ortprof
