#pragma once

#include "ortprof/base/stopwatch.hpp"
#include "ortprof/worker/session.hpp"

namespace ortprof {

/// Hears of each timed run of a single caller, outside the timed stretch.
class RunObserver {
 public:
  virtual ~RunObserver() = default;
  virtual void before_run() {}
  virtual void after_run(Clock::time_point /*start*/, Clock::time_point /*end*/) {}
};

Block time_block(Session& session, const BlockRequest& request, RunObserver* observer = nullptr);

}  // namespace ortprof
