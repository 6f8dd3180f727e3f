#include "ortprof/import/ort_layout.hpp"

#include <bit>

#include "ortprof/import/byte_scan.hpp"
#include "ortprof/import/json_text.hpp"

namespace ortprof {
namespace {

using namespace byte_scan;

bool scan_header(Cursor& in, RawEvent& event) {
  return in.take(R"({"cat" : ")") && in.take_until('"', event.category) && in.take(R"(","pid" :)") &&
         in.take_until(',', event.pid) && in.take(R"(,"tid" :)") && in.take_until(',', event.tid) &&
         in.take(R"(,"dur" :)") && in.take_number(event.duration_us, event.duration_text) &&
         in.take(R"(,"ts" :)") && in.take_number(event.start_us, event.start_text) &&
         in.take(R"(,"ph" : "X","name" :")");
}

/// The places at which an arg may end: `,"` or `}}`. Found ahead of their use, since a loop over the
/// bits of each stretch would end at a place that the processor cannot predict.
class Stops {
 public:
  /// Goes on to the next `}}`, or until it is full. False if none is left.
  bool refill(Cursor& in) {
    count_ = 0;
    for (uint64_t closes = 0; closes == 0 && in.at < in.end && count_ + kStretch <= places_.size();
         in.at += kStretch) {
      closes = find_all<kStretch>(
          in.at, [](const char* at) { return (load(at) == Bytes('}')) & (load(at + 1) == Bytes('}')); });
      uint64_t bits = closes | find_all<kStretch>(in.at, [](const char* at) {
                        return (load(at) == Bytes(',')) & (load(at + 1) == Bytes('"'));
                      });
      do {
#pragma GCC unroll 4
        for (int step = 0; step < 4; ++step, bits &= bits - 1) {
          places_[count_] = in.at + std::countr_zero(bits | uint64_t{1} << 63);
          count_ += bits != 0 ? 1 : 0;
        }
      } while (bits != 0);
    }
    return count_ > 0;
  }

  const char* const* begin() const { return places_.data(); }
  const char* const* end() const { return begin() + count_; }

 private:
  static constexpr size_t kStretch = 64;
  std::array<const char*, 2 * kStretch> places_;
  size_t count_ = 0;
};

/// The length of the key, if `"key" : ` starts at `at`; else 0.
size_t key_length(const char* at) {
  const size_t length = distance_to(at + 1, '"');
  return has(at + 1 + length, "\" : ") ? length : 0;
}

/// Takes `"key" : "text"`, `"key" : [...]` or `"key" : {...}`, if that is what ends at `end`.
bool take_arg(const char* start, size_t key_size, const char* end, RawEvent& event) {
  const char* value = start + key_size + 5;
  const bool is_string = *value == '"';
  // In ASCII, both kinds of bracket close two places on.
  const bool is_closed = end[-1] == *value + 2 * static_cast<int>(!is_string);
  if (!is_closed || end - value < 2) [[unlikely]] {
    return false;
  }
  event.set_arg({{start + 1, key_size},
                 {value + static_cast<int>(is_string), end - static_cast<int>(is_string)},
                 is_string});
  return true;
}

/// Returns the end of the event, or null. A stop may also lie in the thread statistics, or in a raw
/// `parent_name`; what follows it tells.
const char* scan_args(Cursor in, bool ends_cleanly, RawEvent& event) {
  const auto ends_event = [&, end = in.end](const char* at) {
    return at + 2 <= end && (has(at + 2, ",\n") ? at + 3 <= end : follows_event({at + 2, end}, ends_cleanly));
  };
  const char* start = in.at;
  if (has(start, "}}")) return ends_event(start) ? start + 2 : nullptr;
  size_t key_size = *start == '"' ? key_length(start) : 0;
  for (Stops stops; key_size > 0 && stops.refill(in);) {
    for (const char* stop : stops) {
      if (stop + 2 > in.end) return nullptr;
      if (*stop == '}') {
        if (ends_event(stop)) return take_arg(start, key_size, stop, event) ? stop + 2 : nullptr;
      } else if (const size_t next_size = key_length(stop + 1); next_size > 0) {
        // An event that lost its end runs into the header of the next.
        if (has(stop, R"(,"ph" : )") || !take_arg(start, key_size, stop, event)) return nullptr;
        start = stop + 1;
        key_size = next_size;
      }
    }
  }
  return nullptr;
}

}  // namespace

[[gnu::flatten]] size_t scan_ort_event(std::string_view text, bool ends_cleanly, RawEvent& event) {
  Cursor in(text);
  if (!scan_header(in, event)) return 0;
  event.phase = "X";
  const char* name = in.at;
  // A raw name may hold quotes, and even the text that ends a name.
  std::string_view skipped;
  for (int tries = 0; tries < 8 && in.take_until('"', skipped); in.take("\"")) {
    if (has(in.at - 2, "\n{\"cat\" : \"")) return 0;  // this event lost its end
    Cursor args = in;
    if (!args.take(R"(","args" : {)")) continue;
    event.name = {name, in.at};
    const bool is_whole_name = event.category != "Node" || has(in.at - 12, "_kernel_time") ||
                               event.name.ends_with("_fence_before") || event.name.ends_with("_fence_after");
    if (is_whole_name) {
      const char* end = scan_args(args, ends_cleanly, event);
      return end == nullptr ? 0 : static_cast<size_t>(end - text.data());
    }
    ++tries;
  }
  return 0;
}

}  // namespace ortprof
