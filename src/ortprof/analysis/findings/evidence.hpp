#pragma once

#include <fmt/format.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "ortprof/analysis/report.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/base/units.hpp"
#include "ortprof/profile/provider.hpp"
#include "ortprof/profile/session_settings.hpp"
#include "ortprof/profile/tensor_shape.hpp"
#include "ortprof/stats/summary.hpp"

namespace ortprof {

/// A 2019 trace names no provider.
inline bool is_cpu(const Node& node) { return node.provider == kCpuProvider || node.provider.empty(); }

/// Some of a profile's nodes, and their time in each run.
struct Suspects {
  std::vector<std::string> names;  ///< the costliest first
  double calls = 0;
  double us = 0;
  double share = 0;

  /// "12.3% of each run (1.2 ms)".
  std::string cost() const {
    return fmt::format("{} of each run ({})", format_share(share), format_time(us));
  }
  Finding finding(std::string message, std::string advice) const;
};

/// Gives a finding the flags and the code that turn the session's settings into these. It is not measured
/// with them.
void spell_remedy(const SessionSettings& remedy, const Session& session, Finding& finding);

/// What a rule looks at.
struct Evidence {
  explicit Evidence(const Report& of);

  Suspects select(const std::function<bool(const Node&, const Row&)>& is_suspect) const;
  Suspects select_ops(std::initializer_list<std::string_view> ops) const;
  bool has_trial(FindingCode code) const;
  /// The operator of the node that ran `offset` places after this one, or "".
  std::string_view op_near(uint32_t node, int offset) const;

  /// The settings with these options on a provider. A trace does not list its providers, so it gets those
  /// that ran.
  SessionSettings with_options(const std::string& provider,
                               const std::map<std::string, std::string>& options) const;

  /// A report has a part for each phase, so its runs are all of one.
  Phase phase() const { return profile.runs.empty() ? Phase::kNone : profile.runs.front().phase; }

  const Report& report;
  const Profile& profile;
  const Session& session;
  bool is_measured;          ///< else a trace
  SessionSettings settings;  ///< ORT's defaults for a trace
  double run_us;
};

}  // namespace ortprof
