#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "ortprof/base/long_list.hpp"
#include "ortprof/import/raw_event.hpp"

namespace ortprof {

enum class EventKind : uint8_t {
  kNode,
  kExecutor,
  kRun,
  kDevice,
  kLoad,
  kInit,
  kCapMarker,
  kFence,
  kOther,
  kLost,  ///< stands for bytes that could not be read
};

enum class PoolUse : uint8_t { kUnknown, kIdle, kUsed };

/// An event with its strings replaced by numbers from the Dictionary.
struct Event {
  static constexpr int kDurationBits = 39;
  /// Dropping the sign and this many low bits of a float leaves 22 bits, or 4 digits.
  static constexpr int kDroppedBits = 9;

  int64_t start_us : 56;
  EventKind kind : 4;
  PoolUse pool : 2;
  int64_t duration_us : kDurationBits + 1;
  uint32_t label : 24;
  uint64_t shapes : 22;
  uint64_t thread : 20;
  uint64_t packed_bytes_in_use : 22;

  int64_t end_us() const { return start_us + duration_us; }
  double bytes_in_use() const {
    return std::bit_cast<float>(static_cast<uint32_t>(packed_bytes_in_use) << kDroppedBits);
  }
  static uint32_t pack_bytes(int64_t bytes) {
    return std::bit_cast<uint32_t>(static_cast<float>(bytes)) >> kDroppedBits;
  }
};
static_assert(sizeof(Event) == 24);
using Events = LongList<Event>;

/// An allocator's totals after a node, recorded when they change.
struct ArenaMark {
  uint64_t provider;  ///< a hash of its name
  int64_t peak_bytes;
  int64_t held_bytes;
  int64_t time_us;
  uint32_t label;
  int64_t bytes_added = 0;  ///< by that node
};

/// Consecutive events of a file.
struct EventBatch {
  std::vector<Event> events;
  std::vector<ArenaMark> arena_marks;
  int pool_threads = 0;
  /// Filled only for a sink that wants args: those of event `i` end at `arg_ends[i]`. They view the
  /// file's bytes, and last only while the sink has the batch.
  std::vector<RawArg> args;
  std::vector<size_t> arg_ends;

  void clear() {
    events.clear();
    arena_marks.clear();
    args.clear();
    arg_ends.clear();
  }
};

/// Receives a file's events in the file's order, on the thread that reads.
class EventSink {
 public:
  virtual ~EventSink() = default;
  virtual bool wants_args() const { return false; }
  virtual void add(const EventBatch& batch) = 0;
};

}  // namespace ortprof
