#include "ortprof/analysis/findings/evidence.hpp"

#include <algorithm>

namespace ortprof {

Finding Suspects::finding(std::string message, std::string advice) const {
  constexpr ptrdiff_t kMostNodes = 20;
  return {.message = std::move(message),
          .nodes = {names.begin(), names.begin() + std::min(std::ssize(names), kMostNodes)},
          .time_at_stake_us = us,
          .advice = std::move(advice)};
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

std::string_view Evidence::op_near(uint32_t node, int offset) const {
  const int64_t near = int64_t{node} + offset;
  return near >= 0 && near < std::ssize(profile.nodes)
             ? std::string_view(profile.nodes[static_cast<size_t>(near)].op)
             : "";
}

}  // namespace ortprof
