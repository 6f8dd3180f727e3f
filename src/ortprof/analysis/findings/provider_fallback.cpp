#include <algorithm>

#include "ortprof/analysis/findings/rules.hpp"

namespace ortprof {

std::optional<Finding> rules::provider_fallback(const Evidence& evidence) {
  const Suspects on_cpu =
      evidence.select([](const Node& node, const Row&) { return node.provider == kCpuProvider; });
  const std::vector<ProviderUse>& used = evidence.report.providers;
  const auto other =
      std::ranges::find_if(used, [](const ProviderUse& use) { return use.provider != kCpuProvider; });
  const std::vector<ProviderRequest>& asked = evidence.settings.providers;
  const bool failed_to_load = has_note(evidence.profile.notes, NoteCode::kProviderUnavailable);
  const bool wanted_other =
      failed_to_load || (!asked.empty() && !same_provider(asked.front().name, kCpuProvider));
  if (on_cpu.share < 0.1 || (other == used.end() && !wanted_other)) return std::nullopt;

  Finding finding =
      other != used.end()
          ? on_cpu.finding(
                fmt::format("{} left {} to the CPU, and they take {}.", short_provider_name(other->provider),
                            count_of(on_cpu.names.size(), "node"), on_cpu.cost()),
                "Replace those operators, or their types, with ones that the provider supports. ORT's log "
                "says why it refused each.")
          : on_cpu.finding(
                fmt::format("Another provider was asked for, but every node ran on the CPU: it {}.",
                            failed_to_load ? "did not load" : "took none"),
                "Install the provider's build of ORT and its libraries, and make a fallback an error in "
                "production.");
  finding.flags = "--verbose";
  finding.python = other != used.end()
                       ? "options.log_severity_level = 1"
                       : R"(options.add_session_config_entry("session.disable_cpu_ep_fallback", "1"))";
  return finding;
}

}  // namespace ortprof
