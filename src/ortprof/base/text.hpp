#pragma once

#include <charconv>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ortprof {

inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }
bool contains_any(std::string_view text, std::initializer_list<std::string_view> parts);
bool is_one_of(std::string_view text, std::initializer_list<std::string_view> choices);

std::vector<std::string> split(std::string_view text, char separator);
std::string_view trim(std::string_view text, std::string_view blanks = " \t\r\n");
std::string_view without_suffix(std::string_view text, std::string_view suffix);
std::string lowercase(std::string_view text);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);

/// Empty unless all of `text` is the number.
template <typename Number>
std::optional<Number> parse_number(std::string_view text) {
  Number value{};
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  return error == std::errc() && stop == end ? std::optional(value) : std::nullopt;
}

/// Whether it is UTF-8 with no control character but white space. Its last character may be cut off.
bool is_plain_text(std::string_view text);
/// Orders "2.npy" before "10.npy".
bool is_before_by_number(std::string_view a, std::string_view b);

/// Spells out control characters and invalid UTF-8, which a terminal would act on.
std::string printable(std::string_view text);
/// Printable, and safe as text or as a quoted attribute, in HTML and in XML.
std::string escape_markup(std::string_view text);
/// In terminal columns.
size_t display_width(std::string_view text);
/// Cuts the middle, since both ends of a node's name matter.
std::string elide(std::string_view text, size_t width);
std::vector<std::string> wrap(std::string_view text, size_t width);

/// "1 run", "2 runs".
std::string count_of(size_t count, std::string_view noun);
/// "a, b, c and 4 more".
std::string list_of(std::span<const std::string> items, size_t most = 8);
/// The choice that is closest to `mistyped`, if one is close.
std::optional<std::string> nearest_choice(std::string_view mistyped, std::span<const std::string> choices);
/// "Did you mean b? There are: a, b."
std::string suggest(std::string_view mistyped, std::span<const std::string> choices);

}  // namespace ortprof
