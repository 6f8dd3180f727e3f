#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ortprof/profile/conclusions.hpp"

namespace ortprof {

/// A cause of slowness, with what to do about it.
struct Finding {
  FindingCode code = FindingCode::kOther;
  std::string message;             ///< the evidence
  std::vector<std::string> nodes;  ///< the costliest first
  double time_at_stake_us = 0;     ///< the time in each run that it concerns
  std::string advice;
  /// If the remedy is a setting: all settings, with it applied. It then also gives the next three.
  std::optional<SessionSettings> settings;
  std::string flags;  ///< for ortprof
  std::string python;
  std::string cpp;
  std::vector<SessionSettings>
      alternatives;  ///< other remedies; the best of those measured becomes `settings`
  std::optional<RemedyTrial> trial;
  std::vector<RemedyTrial> other_trials;  ///< of the alternatives, the best first
};

}  // namespace ortprof
