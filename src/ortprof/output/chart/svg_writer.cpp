#include <fmt/format.h>

#include <set>

#include "ortprof/base/text.hpp"
#include "ortprof/output/chart/drawing.hpp"
#include "ortprof/output/chart/font.hpp"

namespace ortprof {
namespace {

/// Outlines are written once, at a size at which whole numbers are exact enough.
constexpr float kOutlineSize = 1000;

std::string outline_of(const Font& font, char32_t glyph) {
  const auto append = [](void* text, plutovg_path_command_t command, const plutovg_point_t* points,
                         int count) {
    std::string& path = *static_cast<std::string*>(text);
    path += "MLCZ"[command];
    for (int at = 0; at < count && command != PLUTOVG_PATH_COMMAND_CLOSE; ++at)
      path += fmt::format("{}{:.0f} {:.0f}", at > 0 ? " " : "", points[at].x, points[at].y);
  };
  std::string path;
  plutovg_font_face_traverse_glyph_path(font.face(), kOutlineSize, 0, 0, glyph, append, &path);
  return path;
}

struct SvgWriter {
  Font font;
  std::set<char32_t> glyphs;
  std::string body;

  void operator()(const Box& box) {
    body += fmt::format(R"(<rect x="{:.2f}" y="{:.2f}" width="{:.2f}" height="{:.2f}" fill="#{:06x}"/>)",
                        box.x, box.y, box.width, box.height, box.colour);
  }

  void operator()(const Stroke& stroke) {
    std::string points;
    for (const Point& point : stroke.points) points += fmt::format("{:.2f},{:.2f} ", point.x, point.y);
    body += fmt::format(R"(<polyline points="{}" fill="none" stroke="#{:06x}" stroke-width="{}"/>)", points,
                        stroke.colour, stroke.width);
  }

  void operator()(const Dot& dot) {
    body += fmt::format(R"(<circle cx="{:.2f}" cy="{:.2f}" r="{}" fill="#{:06x}"/>)", dot.centre.x,
                        dot.centre.y, dot.radius, dot.colour);
  }

  /// Outlines need no font. Unseen text lies over them, to be searched, copied and read aloud.
  void operator()(const Label& label) {
    body += fmt::format(R"svg(<g transform="translate({:.2f} {:.2f}) scale({:g})" fill="#{:06x}">)svg",
                        label.start.x, label.start.y, label.size / kOutlineSize, label.colour);
    double x = 0;
    for (const char32_t glyph : font.glyphs(label.text)) {
      if (glyph != ' ') {
        glyphs.insert(glyph);
        body += fmt::format(R"(<use xlink:href="#glyph{}" x="{:.0f}"/>)", uint32_t{glyph}, x);
      }
      x += font.advance(glyph, kOutlineSize);
    }
    body += fmt::format(
        R"(</g><text x="{:.2f}" y="{:.2f}" font-size="{}" textLength="{:.2f}" fill-opacity="0">{}</text>)",
        label.start.x, label.start.y, label.size, x * label.size / kOutlineSize, escape_markup(label.text));
  }
};

}  // namespace

std::string write_svg(const Drawing& drawing) {
  SvgWriter writer;
  for (const auto& mark : drawing.marks) {
    std::visit(writer, mark);
    writer.body += '\n';
  }
  std::string outlines;
  for (const char32_t glyph : writer.glyphs)
    outlines +=
        fmt::format("<path id=\"glyph{}\" d=\"{}\"/>\n", uint32_t{glyph}, outline_of(writer.font, glyph));
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" width="{0}" height="{1}" viewBox="0 0 {0} {1}" font-family="DejaVu Sans, sans-serif">
<title>{2}</title>
<defs>
{3}</defs>
<rect width="{0}" height="{1}" fill="#ffffff"/>
{4}</svg>
)",
      drawing.width, drawing.height, escape_markup(drawing.title), outlines, writer.body);
}

}  // namespace ortprof
