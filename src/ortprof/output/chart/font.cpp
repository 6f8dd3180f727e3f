#include "ortprof/output/chart/font.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "ortprof/base/text.hpp"
#include "ortprof/output/assets.hpp"

namespace ortprof {

Font::Font()
    : face_(plutovg_font_face_load_from_data(
                assets::font().data(), static_cast<unsigned>(assets::font().size()), 0, nullptr, nullptr),
            plutovg_font_face_destroy) {}

/// plutovg does not tell, but it gives every missing character the same box.
bool Font::has(char32_t character) const {
  constexpr char32_t kNoCharacter = 0xffff;
  const auto outline = [&](char32_t code) {
    plutovg_rect_t box{};
    plutovg_font_face_get_glyph_metrics(face(), 1, code, nullptr, nullptr, &box);
    return std::tuple(box.x, box.y, box.w, box.h);
  };
  return outline(character) != outline(kNoCharacter);
}

std::u32string Font::glyphs(std::string_view text) const {
  std::u32string result;
  plutovg_text_iterator_t characters;
  plutovg_text_iterator_init(&characters, text.data(), static_cast<int>(text.size()),
                             PLUTOVG_TEXT_ENCODING_UTF8);
  while (plutovg_text_iterator_has_next(&characters)) {
    const plutovg_codepoint_t code = plutovg_text_iterator_next(&characters);
    if (has(code)) {
      result += static_cast<char32_t>(code);
    } else {
      std::ranges::copy(fmt::format("\\u{:04x}", code), std::back_inserter(result));
    }
  }
  return result;
}

double Font::advance(char32_t glyph, double size) const {
  float width = 0;
  plutovg_font_face_get_glyph_metrics(face(), static_cast<float>(size), glyph, &width, nullptr, nullptr);
  return width;
}

double Font::width(std::string_view text, double size) const {
  double sum = 0;
  for (const char32_t glyph : glyphs(text)) sum += advance(glyph, size);
  return sum;
}

std::string Font::fit(std::string_view text, double size, double room) const {
  constexpr size_t kMoreThanAnyLine = 300;
  const std::string whole = elide(printable(text), kMoreThanAnyLine);
  std::string shown = whole;
  for (size_t columns = display_width(whole); columns > 0 && width(shown, size) > room;)
    shown = elide(whole, --columns);
  return shown;
}

}  // namespace ortprof
