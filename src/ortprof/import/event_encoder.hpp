#pragma once

#include <optional>

#include "ortprof/import/dictionary.hpp"
#include "ortprof/import/event.hpp"
#include "ortprof/import/event_pattern.hpp"

namespace ortprof {

/// All of an event but its times.
struct EncodedEvent {
  Event event{};
  std::optional<ArenaMark> arena;

  /// A negative duration stands for a missing time.
  void append(int64_t start_us, int64_t duration_us, EventBatch& batch) const {
    const bool timed = duration_us >= 0 && duration_us < (int64_t{1} << Event::kDurationBits);
    Event& added = batch.events.emplace_back(event);
    added.start_us = start_us;
    added.duration_us = timed ? duration_us : 0;
    if (!timed && event.kind <= EventKind::kDevice) added.kind = EventKind::kLost;
    if (!arena || !timed) return;
    const ArenaMark* last = batch.arena_marks.empty() ? nullptr : &batch.arena_marks.back();
    if (last == nullptr || last->peak_bytes != arena->peak_bytes || last->held_bytes != arena->held_bytes ||
        last->time_us > start_us + duration_us)
      batch.arena_marks.emplace_back(*arena).time_us = start_us + duration_us;
  }
};

/// Replaces an event's text by numbers. One thread uses one encoder.
class EventEncoder {
 public:
  explicit EventEncoder(Dictionary& dictionary) : dictionary_(dictionary) {}

  EncodedEvent encode(const RawEvent& raw, EventBatch& batch);
  /// Takes the `changed` args from `pattern`.
  void update(const EventPattern& pattern, ArgSet changed, EncodedEvent& encoded);

  size_t labels_met() const { return labels_.size(); }

 private:
  struct KnownLabel {
    uint32_t id;
    EventKind kind;
  };

  void encode_args(const auto& args, ArgSet changed, EncodedEvent& encoded);

  Dictionary& dictionary_;
  // This thread's copies, which spare it the dictionary's lock.
  HashMap<uint64_t, KnownLabel> labels_;
  HashMap<uint64_t, uint32_t> shapes_;
  HashMap<uint64_t, uint32_t> threads_;
};

}  // namespace ortprof
