#pragma once

#include <deque>

#include "ortprof/measure/node_runner.hpp"

namespace ortprof {

/// Times the nodes of a generation. Each session has a process of its own, and repeats a few of its steps.
class GenerationNodes {
 public:
  GenerationNodes(const LatencyRecord& latency, std::optional<Instrument> instrument);

  Instrument instrument() const;
  uint32_t max_runs() const;
  /// One of its runs visits all of those steps.
  Block run(const BlockRequest& request);
  Profile join_with(LatencyRecord latency);

 private:
  struct Part {
    uint32_t session;
    uint32_t steps, later_tokens;
    NodeRunner runner;
    double token_seconds = 0;
  };

  static void visit(Part& part);
  void start(const LatencyRecord& latency, std::optional<Instrument> instrument);

  std::deque<Part> parts_;
};

}  // namespace ortprof
