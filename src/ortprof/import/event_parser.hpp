#pragma once

#include <deque>
#include <string_view>

#include "ortprof/import/event_encoder.hpp"
#include "ortprof/import/json_layout.hpp"

namespace ortprof {

/// Turns text into compact events. Each run repeats the one before, so it expects the event that
/// followed last time, and scans only when that is wrong. One thread uses one parser.
class EventParser {
 public:
  /// `pattern_bytes` is the memory for events to expect.
  EventParser(Dictionary& dictionary, bool keep_args, size_t pattern_bytes)
      : encoder_(dictionary),
        keep_args_(keep_args),
        most_labels_(keep_args ? 0 : pattern_bytes / sizeof(Known)),
        bytes_left_(static_cast<ptrdiff_t>(pattern_bytes)) {}

  /// Reads the events, and the commas and blanks around them, that `text` starts with. Returns the
  /// rest, which starts with something that is not a whole, valid event. `text` must be padded.
  std::string_view parse(std::string_view text, bool ends_cleanly, EventBatch& batch);

 private:
  /// One label on one thread.
  struct Known {
    Known* next = nullptr;
    uint32_t failures = 0;  ///< in a row, when it was rightly expected
    EncodedEvent encoded;
    EventPattern pattern;
  };

  /// Roughly the nanoseconds that expecting has saved in one text. Once they run out, the rest is scanned.
  class Balance {
   public:
    Balance() = default;
    // ORT's layout is quick to scan. JSON is not, least of all one event at a time.
    Balance(bool in_ort_layout, bool is_open)
        : repeat_(in_ort_layout ? 110 : 300),
          surprise_(in_ort_layout ? 40 : 1000),
          sum_(is_open ? 4 * surprise_ + 3000 : 0) {}
    bool is_positive() const { return sum_ > 0; }
    void add_repeat(int64_t changed_args) { sum_ += repeat_ - 40 * changed_args; }
    void add_surprise() { sum_ -= surprise_; }

   private:
    int64_t repeat_ = 0, surprise_ = 0, sum_ = 0;
  };

  std::string_view take_repeats(std::string_view text, bool ends_cleanly, EventBatch& batch);
  /// Returns the event's length, or 0.
  size_t scan_one(std::string_view text, bool ends_cleanly, std::vector<RawArg>* args, RawEvent& raw);
  EncodedEvent add(const RawEvent& raw, EventBatch& batch);
  /// Returns whether the event is new, and now known.
  bool remember(std::string_view text, bool ends_cleanly, const EncodedEvent& encoded, bool is_first);
  std::vector<RawArg>* restart_args(EventBatch& batch) const;

  EventEncoder encoder_;
  bool keep_args_;
  size_t most_labels_;  ///< with more, too few of them would fit
  JsonEventScanner json_;
  ptrdiff_t bytes_left_;
  std::deque<Known> known_;
  HashMap<uint64_t, Known*> known_by_key_;
  Known* last_ = nullptr;
  Balance balance_;
};

}  // namespace ortprof
