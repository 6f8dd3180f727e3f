#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "ortprof/import/event_parser.hpp"

namespace ortprof {

/// What a file was like, apart from its events.
struct TraceOutline {
  bool cut = false;
  bool cut_in_event = false;
  bool bad_archive = false;  ///< its compressed data is cut or corrupt
  bool is_lines = false;     ///< JSON Lines, in which a cut between events leaves no sign
  bool crlf = false;
  bool raw_names = false;
  size_t unreadable = 0;                     ///< stretches of damage that were skipped
  std::optional<std::string> saved_profile;  ///< the "ortprof" member, if there is one
};

/// Follows a file from its first byte: the array or object around the events, and any damage
/// between them.
class TraceFrame {
 public:
  TraceFrame(Dictionary& dictionary, EventSink& sink)
      : parser_(dictionary, sink.wants_args(), 0), sink_(sink) {}

  /// Reads as much as it can, and keeps the rest for the next call. `before_event` says that what
  /// comes after `text` starts like an event.
  void feed(std::string_view text, bool before_event);
  /// Whether all that was fed is read, and an event may come next.
  bool between_events() const { return state_ == State::kEvents && pending_.empty(); }
  TraceOutline finish();

 private:
  enum class State : uint8_t { kStart, kMembers, kEvents, kEnd, kSavedProfile };

  void advance(bool last);
  // Each takes what it can from `text`, and returns whether to go on.
  bool read_start(std::string_view& text, bool last);
  bool read_member(std::string_view& text, bool last);
  bool read_events(std::string_view& text, bool last);
  bool read_end(std::string_view& text, bool last);

  EventParser parser_;
  EventSink& sink_;
  EventBatch batch_;
  std::string pending_;
  State state_ = State::kStart;
  bool before_event_ = false;
  bool in_object_ = false;
  bool in_array_ = false;
  TraceOutline outline_;
};

}  // namespace ortprof
