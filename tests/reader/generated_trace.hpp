#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace ortprof {

/// A made-up trace, with the figures that it was made from.
struct GeneratedTrace {
  struct Event {
    std::string category, name, op;
    int thread;
    int64_t start, duration;
    int run;  ///< that it belongs to
  };
  struct Run {
    int64_t start = 0, duration = 0, outside = 0;
    std::map<std::string, int64_t> self_by_path;  ///< "outer > inner" for a nested node
  };
  std::vector<Event> events;  ///< in ORT's order
  std::vector<Run> runs;      ///< by start
};

/// Nested control flow, odd names and concurrent callers, all decided by `seed`.
GeneratedTrace generate_trace(uint32_t seed);

enum class Layout : uint8_t {
  kRawNames,
  kEscapedNames,
  kOneLine,
  kIndented,
  kJsonLines,
  kWrapped,
  kSortedByStart,
  kShuffled
};

struct TraceText {
  std::string bytes;
  std::vector<size_t> run_ends;  ///< where each run's last event ends
};
TraceText write_trace(const GeneratedTrace& trace, Layout layout);

}  // namespace ortprof
