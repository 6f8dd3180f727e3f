#include "ortprof/analysis/findings/rules.hpp"

namespace ortprof {
namespace {

constexpr int64_t kWorthSaying = 64'000'000;

Finding switch_arena_off(const Evidence& evidence, std::string message) {
  Finding finding{.message = std::move(message),
                  .advice = "If memory matters more than a little speed, switch the arena off.",
                  .settings = evidence.settings};
  finding.settings->arena = false;
  return finding;
}

std::optional<Finding> in_arena(const Evidence& evidence, const Arena& arena) {
  if (arena.held_bytes - arena.last_run_peak_bytes < kWorthSaying ||
      arena.held_bytes / 4 < arena.last_run_peak_bytes)
    return std::nullopt;
  std::string message = fmt::format(
      "The {} arena still holds {}, though the last run needed {}. It keeps what its largest run took.",
      short_provider_name(arena.provider), format_bytes(static_cast<double>(arena.held_bytes)),
      format_bytes(static_cast<double>(arena.last_run_peak_bytes)));
  const ProviderFacts& facts = facts_of(arena.provider);
  // A provider with no memory of its own takes the CPU's.
  if (!facts.uses_cuda() && facts.memory_name != "Hip") {
    const bool has_other_memory = facts.waits_only_on_read || facts.name == "Dml";
    return has_other_memory && !arena.provider.empty()
               ? std::nullopt
               : std::optional(switch_arena_off(evidence, std::move(message)));
  }
  Finding finding{
      .message = std::move(message),
      .advice =
          "A device's arena cannot be switched off. Let it give memory back after each run, or only after "
          "the large ones.",
      .settings = facts.has_arena_option
                      ? evidence.with_options(arena.provider, {{"arena_extend_strategy", "kSameAsRequested"}})
                      : evidence.settings};
  finding.settings->config["memory.enable_memory_arena_shrinkage"] = "gpu:0";
  return finding;
}

std::optional<Finding> in_process(const Evidence& evidence) {
  const auto loaded = static_cast<double>(evidence.report.memory.loaded_bytes);
  const auto held = static_cast<double>(evidence.report.memory.held_bytes);
  // A device's libraries take much of the host's memory in the first run.
  if (!evidence.settings.arena || evidence.session.runtime.providers.front() != kCpuProvider ||
      held - loaded < 4.0 * kWorthSaying || held < 4 * loaded)
    return std::nullopt;
  return switch_arena_off(
      evidence,
      fmt::format(
          "The process holds {} between runs, against {} once loaded. ORT's arena keeps all that a run took.",
          format_bytes(held), format_bytes(loaded)));
}

}  // namespace

std::optional<Finding> rules::memory_held(const Evidence& evidence) {
  if (evidence.is_measured) return in_process(evidence);
  for (const Arena& arena : evidence.session.arenas) {
    if (std::optional<Finding> finding = in_arena(evidence, arena)) return finding;
  }
  return std::nullopt;
}

}  // namespace ortprof
