#include "ortprof/base/text.hpp"

#include <boost/algorithm/string.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <utf8proc.h>

#include <algorithm>
#include <cstring>
#include <numeric>

#include "ortprof/base/units.hpp"

namespace ortprof {
namespace {

struct Character {
  std::string_view bytes;
  int code;  ///< negative for a byte that is not UTF-8
  size_t width() const { return code < 0 ? 1 : static_cast<size_t>(utf8proc_charwidth(code)); }
};

Character take_character(std::string_view& text) {
  utf8proc_int32_t code = -1;
  const auto length = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                       static_cast<utf8proc_ssize_t>(text.size()), &code);
  const Character character{text.substr(0, length > 0 ? static_cast<size_t>(length) : 1), code};
  text.remove_prefix(character.bytes.size());
  return character;
}

/// Removes and returns the longest start of `text` that fits.
std::string_view take_columns(std::string_view& text, size_t width) {
  const std::string_view whole = text;
  for (std::string_view ahead = text; !ahead.empty(); text = ahead) {
    const size_t needed = take_character(ahead).width();
    if (needed > width) break;
    width -= needed;
  }
  return whole.substr(0, whole.size() - text.size());
}

bool moves_the_cursor(int code) {
  const bool reorders = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  return reorders || utf8proc_category(code) == UTF8PROC_CATEGORY_CC;
}

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 0; j < b.size(); ++j) {
      const size_t best = std::min({row[j] + 1, row[j + 1] + 1, diagonal + (letter != b[j] ? 1 : 0)});
      diagonal = std::exchange(row[j + 1], best);
    }
  }
  return row.back();
}

}  // namespace

bool contains_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return contains(text, part); });
}

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> choices) {
  return std::ranges::find(choices, text) != choices.end();
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  boost::split(parts, text, [=](char letter) { return letter == separator; });
  return parts;
}

std::string_view trim(std::string_view text, std::string_view blanks) {
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::string_view without_suffix(std::string_view text, std::string_view suffix) {
  return text.ends_with(suffix) ? text.substr(0, text.size() - suffix.size()) : text;
}

std::string lowercase(std::string_view text) {
  return boost::to_lower_copy(std::string(text), std::locale::classic());
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  return boost::replace_all_copy(std::string(text), from, to);
}

bool is_plain_text(std::string_view text) {
  while (!text.empty()) {
    const int code = take_character(text).code;
    if (code < 0 ? text.size() > 3
                 : moves_the_cursor(code) && !contains("\n\r\t", std::string(1, static_cast<char>(code))))
      return false;
  }
  return true;
}

bool is_before_by_number(std::string_view a, std::string_view b) {
  return ::strverscmp(std::string(a).c_str(), std::string(b).c_str()) < 0;
}

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const auto [bytes, code] = take_character(text);
    if (code >= 0 && !moves_the_cursor(code)) {
      result += bytes;
    } else if (code == '\n' || code == '\t' || code == '\r') {
      result += trim(fmt::format("{:?}", bytes), "\"");
    } else if (bytes.size() == 1) {
      result += fmt::format("\\x{:02x}", static_cast<unsigned char>(bytes[0]));
    } else {
      result += fmt::format("\\u{:04x}", code);
    }
  }
  return result;
}

std::string escape_markup(std::string_view text) {
  std::string escaped = printable(text);
  // XML cannot hold the last two, not even as references.
  for (const auto& [from, to] : {std::pair("&", "&amp;"),
                                 {"<", "&lt;"},
                                 {">", "&gt;"},
                                 {"\"", "&quot;"},
                                 {"\xef\xbf\xbe", "\\ufffe"},
                                 {"\xef\xbf\xbf", "\\uffff"}})
    escaped = replace_all(escaped, from, to);
  return escaped;
}

size_t display_width(std::string_view text) {
  size_t width = 0;
  while (!text.empty()) width += take_character(text).width();
  return width;
}

std::string elide(std::string_view text, size_t width) {
  const size_t whole = display_width(text);
  if (whole <= width) return std::string(text);
  if (width == 0) return "";
  const std::string_view head = take_columns(text, (width - 1) / 3);
  for (size_t shown = whole + 1; shown > width;) shown -= take_character(text).width();
  return fmt::format("{}…{}", head, text);
}

std::vector<std::string> wrap(std::string_view text, size_t width) {
  std::vector<std::string> lines;
  while (!text.empty()) {
    std::string_view rest = text;
    std::string_view line = take_columns(rest, std::max<size_t>(width, 2));
    const size_t space = line.rfind(' ');
    if (!rest.empty() && rest[0] != ' ' && space != line.npos && space > 0) line = line.substr(0, space);
    lines.emplace_back(line);
    text = trim(text.substr(line.size()), " ");
  }
  return lines;
}

std::string count_of(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", format_count(static_cast<double>(count)), noun, count == 1 ? "" : "s");
}

std::string list_of(std::span<const std::string> items, size_t most) {
  if (items.size() <= most) return fmt::format("{}", fmt::join(items, ", "));
  return fmt::format("{} and {} more", fmt::join(items.first(most), ", "), items.size() - most);
}

std::optional<std::string> nearest_choice(std::string_view mistyped, std::span<const std::string> choices) {
  if (choices.empty()) return std::nullopt;
  const auto distance = [&](const std::string& choice) {
    return edit_distance(lowercase(mistyped), lowercase(choice));
  };
  const std::string& nearest = *std::ranges::min_element(choices, {}, distance);
  return distance(nearest) <= std::max<size_t>(1, nearest.size() / 3) ? std::optional(nearest) : std::nullopt;
}

std::string suggest(std::string_view mistyped, std::span<const std::string> choices) {
  if (choices.empty()) return "There are none.";
  const std::optional<std::string> nearest = nearest_choice(mistyped, choices);
  return fmt::format("{}The choices are {}.", nearest ? "Did you mean " + *nearest + "? " : "",
                     list_of(choices, 12));
}

}  // namespace ortprof
