#include "ortprof/import/json_text.hpp"

#include <simdjson.h>

#include <algorithm>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/import/limits.hpp"

namespace ortprof {
namespace {

constexpr size_t npos = std::string_view::npos;

bool is_blank(char byte) { return byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t'; }

/// The position of the quote that closes the string opened at `start`, or of a line break in it.
size_t end_of_string(std::string_view text, size_t start) {
  for (size_t at = start + 1; at < text.size(); at += text[at] == '\\' ? 2 : 1) {
    if (text[at] == '"' || text[at] == '\n') return at;
  }
  return npos;
}

bool event_starts_at(std::string_view text, size_t at) {
  if (!starts_like_event(text.substr(at))) return false;
  const size_t before = text.substr(0, at).find_last_not_of(" \t");
  return before != npos && text[before] != ':' && text[before] != '"';
}

}  // namespace

std::string_view skip_blanks(std::string_view text) {
  return {std::ranges::find_if_not(text, is_blank), text.end()};
}

Extent measure_value(std::string_view text) {
  size_t depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const char byte = text[at];
    if (byte == '"') {
      at = end_of_string(text, at);
      if (at == npos) break;
      if (text[at] == '\n') return {Extent::kBroken, at};
      if (depth == 0) return {Extent::kWhole, at + 1};
    } else if (byte == '{' || byte == '[') {
      if (depth > 0 && text[at - 1] == '\n' && starts_like_event(text.substr(at)))
        return {Extent::kBroken, at};
      if (++depth > kMaxJsonDepth)
        fail("its JSON nests more than {} deep, which is ortprof's limit", kMaxJsonDepth);
    } else if (byte == '}' || byte == ']' || byte == ',') {
      if (depth == 0) return {at > 0 ? Extent::kWhole : Extent::kBroken, at};
      if (byte != ',' && --depth == 0) return {Extent::kWhole, at + 1};
    }
  }
  return {Extent::kCut, text.size()};
}

bool starts_like_event(std::string_view text) {
  if (!text.starts_with('{')) return false;
  text = skip_blanks(text.substr(1));
  constexpr size_t kLongestKey = 4;
  const size_t close = text.substr(0, kLongestKey + 2).find('"', 1);
  return text.starts_with('"') && close != npos &&
         is_one_of(text.substr(1, close - 1), {"cat", "args", "name", "ph", "pid", "tid", "ts", "dur"});
}

bool follows_event(std::string_view rest, bool ends_cleanly) {
  const size_t next = rest.find_first_not_of(" \t,");
  return next == npos ? ends_cleanly : contains("\n\r{]", rest.substr(next, 1));
}

size_t find_first_event(std::string_view text) {
  size_t at = text.find('{');
  while (at != npos && !event_starts_at(text, at)) at = text.find('{', at + 1);
  return at;
}

size_t find_last_event(std::string_view text) {
  size_t at = text.rfind('{');
  while (at != npos && !event_starts_at(text, at)) at = text.substr(0, at).rfind('{');
  return at;
}

std::optional<std::string> unescape(std::string_view body) {
  bool has_escapes = false;
  for (size_t at = 0; at < body.size(); ++at) {
    if (body[at] == '"' || static_cast<unsigned char>(body[at]) < ' ') return std::nullopt;
    if (body[at] != '\\') continue;
    has_escapes = true;
    if (++at == body.size()) return std::nullopt;
  }
  if (!has_escapes) return std::string(body);
  // The parser's own routine, which unlike a parse does not insist on UTF-8.
  simdjson::dom::parser parser;
  if (parser.allocate(simdjson::SIMDJSON_PADDING) != simdjson::SUCCESS) throw std::bad_alloc();
  const std::string source = std::string(body).append(simdjson::SIMDJSON_PADDING, '"');
  std::string text(source.size(), '\0');
  auto* start = reinterpret_cast<uint8_t*>(text.data());
  const uint8_t* end =
      parser.implementation->parse_string(reinterpret_cast<const uint8_t*>(source.data()), start, true);
  if (end == nullptr) return std::nullopt;
  text.resize(static_cast<size_t>(end - start));
  return text;
}

}  // namespace ortprof
