#pragma once

#include <functional>
#include <string>
#include <vector>

#include "ortprof/analysis/report.hpp"
#include "ortprof/experiment/tune/tuning.hpp"

namespace ortprof {

/// One value for one setting.
struct Move {
  std::vector<std::string> options;  ///< its names for --keep
  std::function<void(RunOptions&)> apply;
  bool is_remedy = false;  ///< of a finding
  bool restores_default = false;
  bool wins_a_tie = false;  ///< it leaves the settings simpler
};

/// The moves that can matter for this model, machine and goal, the most promising first.
std::vector<Move> list_moves(const Report& baseline, const std::vector<std::string>& loadable_providers,
                             const TuneOptions& options);

/// The same for all sessions of a workload. Each move overrides their settings.
std::vector<Move> list_overrides(const Report& baseline, const TuneOptions& options);

/// Fails for a --keep that names nothing.
void check_kept_options(const std::vector<std::string>& keep);

}  // namespace ortprof
