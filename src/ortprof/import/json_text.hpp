#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace ortprof {

// Finds one's way in JSON that is cut, damaged or entered midway, where a parser cannot start.

std::string_view skip_blanks(std::string_view text);

struct Extent {
  enum Kind { kWhole, kCut, kBroken } kind;
  size_t length;
};
/// Of the value that `text` starts with. Fails if it nests too deeply.
Extent measure_value(std::string_view text);

/// Whether `text` starts with an object whose first key is one of an event's.
bool starts_like_event(std::string_view text);

/// Whether `rest` can follow an event. Only that tells an event's end from the same bytes in a raw name,
/// or in its args. `ends_cleanly` says that after `rest` comes the end of the file, or another event.
bool follows_event(std::string_view rest, bool ends_cleanly);

/// A guess at where an event starts, or npos. It can be wrong only inside args that ORT never writes.
size_t find_first_event(std::string_view text);
size_t find_last_event(std::string_view text);

/// The text of a JSON string's body, if it is a valid one. Bytes that are not UTF-8 pass through.
std::optional<std::string> unescape(std::string_view body);

}  // namespace ortprof
