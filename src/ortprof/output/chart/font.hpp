#pragma once

#include <plutovg.h>

#include <memory>
#include <string>
#include <string_view>

namespace ortprof {

/// The built-in font, so that a chart looks the same on every machine.
class Font {
 public:
  Font();

  /// The characters that draw `text`. Those that the font lacks are spelled out, as "\u5377".
  std::u32string glyphs(std::string_view text) const;
  double advance(char32_t glyph, double size) const;
  double width(std::string_view text, double size) const;
  /// Printable, and cut in the middle if it is wider than `room`.
  std::string fit(std::string_view text, double size, double room) const;

  plutovg_font_face_t* face() const { return face_.get(); }

 private:
  bool has(char32_t character) const;

  std::unique_ptr<plutovg_font_face_t, decltype(&plutovg_font_face_destroy)> face_;
};

}  // namespace ortprof
