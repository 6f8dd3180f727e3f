#pragma once

#include <deque>
#include <string>

#include "ortprof/import/profile_builder.hpp"

namespace ortprof {

/// Collects a file's events. People join the traces of several sessions into one file, so it tells those
/// apart.
class TraceSessions final : public EventSink {
 public:
  void add(const EventBatch& batch) override;
  /// Fails if the file has no complete run.
  Profile finish(Dictionary& dictionary, const TraceOutline& outline, const std::string& name);

  const Startup& startup() const { return builders_.front().startup(); }

 private:
  std::deque<ProfileBuilder> builders_{1};
};

}  // namespace ortprof
