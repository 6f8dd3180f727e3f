#pragma once

#include <algorithm>
#include <cmath>

#include "ortprof/base/stopwatch.hpp"
#include "ortprof/base/watcher.hpp"

namespace ortprof {

/// Stops the work at a time, and shows the budget as one bar.
class BudgetWatcher final : public Watcher {
 public:
  explicit BudgetWatcher(double budget_seconds) : budget_seconds_(budget_seconds) {}

  void on_progress(std::string_view /*stage*/, double /*fraction*/) override {
    Watcher::on_progress(stage_, std::min(1.0, clock.seconds() / budget_seconds_));
  }
  bool wants_to_stop() override {
    on_progress("", 0);
    by_user = by_user || Watcher::wants_to_stop();
    return by_user || clock.seconds() > stop_at_seconds_;
  }
  /// Gives `work` the seconds that are left until the clock shows `seconds`. Returns whether it finished.
  bool until(double seconds, std::string_view stage, const auto& work) {
    std::tie(stage_, stop_at_seconds_) = std::tuple(stage, seconds);
    try {
      work(seconds - clock.seconds());
      return true;
    } catch (const Interrupted&) {
      return false;
    }
  }

  Stopwatch clock;
  bool by_user = false;

 private:
  double budget_seconds_;
  std::string_view stage_ = "Profiling";
  double stop_at_seconds_ = HUGE_VAL;
};

}  // namespace ortprof
