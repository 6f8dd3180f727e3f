#pragma once

#include <span>
#include <string>
#include <vector>

#include "ortprof/import/arena_history.hpp"
#include "ortprof/import/event.hpp"
#include "ortprof/import/trace_frame.hpp"
#include "ortprof/profile/profile.hpp"

namespace ortprof {

/// Collects the events of one session's trace, and makes a Profile of them.
class ProfileBuilder {
 public:
  /// Takes events up to the start of another session, and returns the rest.
  std::span<const Event> add(std::span<const Event> events);
  void add_statistics(std::span<const ArenaMark> marks, int pool_threads);
  /// Fails if the trace has no complete run. Only the last builder of a file may take from the dictionary.
  Profile finish(Dictionary& dictionary, bool is_last, const TraceOutline& outline, const std::string& name);
  bool has_runs() const { return has_runs_; }

  const Startup& startup() const { return startup_; }

 private:
  void keep(const Event& event);
  bool met_the_cap() const;
  [[noreturn]] void refuse_without_runs(const TraceOutline& outline) const;
  void drop_partial_device_events(Profile& profile);
  void explain_losses(const TraceOutline& outline, const std::string& name, Profile& profile) const;

  Events events_;
  std::vector<Event> last_on_thread_;
  bool in_ort_order_ = true;
  int64_t latest_start_us_ = INT64_MIN / 2;
  size_t host_events_ = 0;
  size_t lost_events_ = 0;
  bool lost_before_next_ = false;
  std::vector<int64_t> lost_times_;
  bool has_cap_marker_ = false;
  bool has_runs_ = false;
  Startup startup_;
  int pool_threads_ = 0;
  ArenaHistory arenas_;
};

}  // namespace ortprof
