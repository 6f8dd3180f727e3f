#pragma once

#include <string_view>

#include "ortprof/import/dictionary.hpp"
#include "ortprof/import/event.hpp"
#include "ortprof/import/json_layout.hpp"

namespace ortprof {

/// Turns text into compact events. One thread uses one parser.
class EventParser {
 public:
  EventParser(Dictionary& dictionary, bool keep_args) : dictionary_(dictionary), keep_args_(keep_args) {}

  /// Reads the events, and the commas and blanks around them, that `text` starts with. Returns the
  /// rest, which starts with something that is not a whole, valid event. `text` must be padded.
  std::string_view parse(std::string_view text, bool ends_cleanly, EventBatch& batch);

 private:
  using Ids = HashMap<uint64_t, uint32_t>;
  struct KnownLabel {
    uint32_t id;
    EventKind kind;
  };

  size_t parse_json(std::string_view text, EventBatch& batch);
  void add(const RawEvent& raw, EventBatch& batch);
  static void mark_arena(const RawEvent& raw, uint32_t label, EventBatch& batch);
  std::vector<RawArg>* restart_args(EventBatch& batch) const;

  Dictionary& dictionary_;
  bool keep_args_;
  JsonEventScanner json_;
  // This thread's copies, which spare it the dictionary's lock.
  HashMap<uint64_t, KnownLabel> labels_;
  Ids shapes_;
  Ids threads_;
};

}  // namespace ortprof
