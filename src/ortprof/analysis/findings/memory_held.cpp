#include "ortprof/analysis/findings/rules.hpp"
#include "ortprof/profile/session_settings.hpp"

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

/// In the order of what they usually cost in time.
std::vector<SessionSettings> leaner_settings(const SessionSettings& now, bool with_prepacking) {
  SessionSettings unplanned = now;
  unplanned.memory_pattern = false;
  std::vector<SessionSettings> all{unplanned, unplanned, now, now, now};
  all[1].config[kArenaGrowthKey] = "1";
  all[2].config["memory.enable_memory_arena_shrinkage"] = "cpu:0";
  all[3].arena = false;
  if (with_prepacking) all[4].config["session.disable_prepacking"] = "1";
  std::erase(all, now);
  return all;
}

std::optional<Finding> in_process(const Evidence& evidence) {
  const auto loaded = static_cast<double>(evidence.report.memory.loaded_bytes);
  const auto held = static_cast<double>(evidence.report.memory.held_bytes);
  const std::optional<MemoryAccount> account = account_for_memory(evidence.report);
  const bool is_wasteful = account ? account->spare >= kWorthSaying && account->spare >= held / 5
                                   : held - loaded >= 4.0 * kWorthSaying && held >= 4 * loaded;
  // A device's libraries take much of the host's memory in the first run.
  if (!is_wasteful || !evidence.settings.arena || evidence.session.runtime.providers.front() != kCpuProvider)
    return std::nullopt;
  Finding finding{.message = account ? fmt::format("The process holds {} between runs. Its tensors need {} "
                                                   "at most, and ORT's arena keeps {} more.",
                                                   format_bytes(held), format_bytes(account->live),
                                                   format_bytes(account->spare))
                                     : fmt::format("The process holds {} between runs, against {} once "
                                                   "loaded. ORT's arena keeps all that a run took.",
                                                   format_bytes(held), format_bytes(loaded)),
                  .advice = evidence.settings.memory_pattern
                                ? "Switch the memory pattern off. It takes one more block for all tensors, "
                                  "beside what the first run took. --verify also measures the other remedies."
                                : "Let the arena keep less. --verify measures each way to do so.",
                  .alternatives = leaner_settings(
                      evidence.settings, static_cast<double>(evidence.session.prepacked_bytes) > held / 20)};
  finding.settings = finding.alternatives.front();
  finding.alternatives.erase(finding.alternatives.begin());
  return finding;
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
