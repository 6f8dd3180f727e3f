#include "ortprof/analysis/findings/evidence.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "ortprof/base/text.hpp"
#include "ortprof/profile/session_settings.hpp"

namespace ortprof {

Finding Suspects::finding(std::string message, std::string advice) const {
  return {.message = std::move(message), .nodes = names, .time_at_stake_us = us, .advice = std::move(advice)};
}

Evidence::Evidence(const Report& of)
    : report(of),
      profile(*of.profile),
      session(profile.sessions.front()),
      is_measured(of.measured() != nullptr),
      settings(session.settings),
      run_us(of.latency_us.median) {}

Suspects Evidence::select(const std::function<bool(const Node&, const Row&)>& is_suspect) const {
  Suspects suspects;
  for (const Row& row : report.node_rows) {
    if (!is_suspect(profile.nodes[row.node], row)) continue;
    suspects.names.push_back(profile.nodes[row.node].name);
    suspects.calls += row.calls_per_run;
    suspects.us += row.typical_us;
    suspects.share += row.share;
  }
  return suspects;
}

void spell_remedy(const SessionSettings& remedy, const Session& session, Finding& finding) {
  const CodeLines code = to_statements(remedy, session);
  finding.flags = join_for_shell(to_flags(remedy, session.settings));
  finding.python = fmt::format("{}", fmt::join(code.python, "; "));
  finding.cpp.clear();
  for (const std::string& line : code.cpp)
    finding.cpp += (finding.cpp.empty() ? "" : " ") + std::string(trim(line));
}

SessionSettings Evidence::with_options(const std::string& provider,
                                       const std::map<std::string, std::string>& options) const {
  SessionSettings changed = settings;
  for (const ProviderUse& use : is_measured ? std::vector<ProviderUse>() : report.providers) {
    if (use.provider != kCpuProvider)
      changed.providers.push_back({lowercase(short_provider_name(use.provider))});
  }
  if (!is_measured)
    std::ranges::stable_sort(changed.providers, {},
                             [](const ProviderRequest& each) { return provider_rank(each.name); });
  for (ProviderRequest& each : changed.providers) {
    for (const auto& [key, value] : options) {
      if (same_provider(each.name, provider)) each.options[key] = value;
    }
  }
  return changed;
}

Suspects Evidence::select_ops(std::initializer_list<std::string_view> ops) const {
  return select([&](const Node& node, const Row&) { return is_one_of(node.op, ops); });
}

bool Evidence::has_trial(FindingCode code) const {
  return std::ranges::count(report.trials, code, &RemedyTrial::code) > 0;
}

std::string_view Evidence::op_near(uint32_t node, int offset) const {
  const int64_t near = int64_t{node} + offset;
  return near >= 0 && near < std::ssize(profile.nodes)
             ? std::string_view(profile.nodes[static_cast<size_t>(near)].op)
             : "";
}

}  // namespace ortprof
