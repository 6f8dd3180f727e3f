#pragma once

#include <string>
#include <vector>

#include "ortprof/import/arena_history.hpp"
#include "ortprof/import/event.hpp"
#include "ortprof/import/trace_frame.hpp"
#include "ortprof/profile/profile.hpp"

namespace ortprof {

/// Collects one trace's events, and makes a Profile of them.
class ProfileBuilder final : public EventSink {
 public:
  void add(const EventBatch& batch) override;
  /// Fails if the trace has no complete run.
  Profile finish(Dictionary& dictionary, const TraceOutline& outline, const std::string& name);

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
  Startup startup_;
  int pool_threads_ = 0;
  ArenaHistory arenas_;
};

}  // namespace ortprof
