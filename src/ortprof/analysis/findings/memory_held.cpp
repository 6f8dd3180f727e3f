#include "ortprof/analysis/findings/rules.hpp"

namespace ortprof {

namespace {

std::string describe_excess(const Evidence& evidence) {
  constexpr int64_t kWorthSaying = 64'000'000;
  for (const Arena& arena : evidence.session.arenas) {
    if (evidence.is_measured || arena.held_bytes - arena.last_run_peak_bytes < kWorthSaying ||
        arena.held_bytes / 4 < arena.last_run_peak_bytes)
      continue;
    return fmt::format(
        "The {} arena still holds {}, though the last run needed {}. It keeps what its largest run took.",
        short_provider_name(arena.provider), format_bytes(static_cast<double>(arena.held_bytes)),
        format_bytes(static_cast<double>(arena.last_run_peak_bytes)));
  }
  if (!evidence.is_measured || !evidence.settings.arena) return "";
  const auto loaded = static_cast<double>(evidence.report.memory.loaded_bytes);
  const auto held = static_cast<double>(evidence.report.memory.held_bytes);
  if (held - loaded < 4.0 * kWorthSaying || held < 4 * loaded) return "";
  return fmt::format(
      "The process holds {} between runs, against {} once loaded. ORT's arena keeps all that a run took.",
      format_bytes(held), format_bytes(loaded));
}

}  // namespace

std::optional<Finding> rules::memory_held(const Evidence& evidence) {
  Finding finding{.message = describe_excess(evidence),
                  .advice = "If memory matters more than a little speed, switch the arena off.",
                  .settings = evidence.settings};
  finding.settings->arena = false;
  return finding.message.empty() ? std::nullopt : std::optional(finding);
}

}  // namespace ortprof
