#include <zlib.h>

#include <new>
#include <span>

#include "ortprof/output/chart/drawing.hpp"
#include "ortprof/output/chart/font.hpp"

namespace ortprof {
namespace {

constexpr int kScale = 2;
constexpr uint32_t kWhite = 0xffffffff;

class Painter {
 public:
  Painter(std::vector<uint32_t>& pixels, int width, int height)
      : surface_(plutovg_surface_create_for_data(reinterpret_cast<unsigned char*>(pixels.data()), width,
                                                 height, 4 * width),
                 plutovg_surface_destroy),
        canvas_(plutovg_canvas_create(surface_.get()), plutovg_canvas_destroy) {
    plutovg_canvas_scale(canvas_.get(), kScale, kScale);
  }

  void operator()(const Box& box) {
    plutovg_canvas_fill_rect(with(box.colour), box.x, box.y, box.width, box.height);
  }

  void operator()(const Stroke& stroke) {
    plutovg_canvas_t* canvas = with(stroke.colour);
    plutovg_canvas_move_to(canvas, stroke.points.front().x, stroke.points.front().y);
    for (const Point& point : std::span(stroke.points).subspan(1))
      plutovg_canvas_line_to(canvas, point.x, point.y);
    plutovg_canvas_set_line_width(canvas, stroke.width);
    plutovg_canvas_stroke(canvas);
  }

  void operator()(const Dot& dot) {
    plutovg_canvas_circle(with(dot.colour), dot.centre.x, dot.centre.y, dot.radius);
    plutovg_canvas_fill(canvas_.get());
  }

  void operator()(const Label& label) {
    const std::u32string glyphs = font_.glyphs(label.text);
    plutovg_canvas_set_font(canvas_.get(), font_.face(), label.size);
    plutovg_canvas_fill_text(with(label.colour), glyphs.data(), static_cast<int>(glyphs.size()),
                             PLUTOVG_TEXT_ENCODING_UTF32, label.start.x, label.start.y);
  }

 private:
  plutovg_canvas_t* with(Colour colour) {
    plutovg_color_t parts;
    plutovg_color_init_argb32(&parts, 0xff000000 | colour);
    plutovg_canvas_set_color(canvas_.get(), &parts);
    return canvas_.get();
  }

  Font font_;
  std::unique_ptr<plutovg_surface_t, decltype(&plutovg_surface_destroy)> surface_;
  std::unique_ptr<plutovg_canvas_t, decltype(&plutovg_canvas_destroy)> canvas_;
};

std::string big_endian(uint32_t value) {
  return {static_cast<char>(value >> 24), static_cast<char>(value >> 16), static_cast<char>(value >> 8),
          static_cast<char>(value)};
}

std::string chunk(const char* type, const std::string& data) {
  const std::string body = type + data;
  const auto checksum = crc32_z(0, reinterpret_cast<const Bytef*>(body.data()), body.size());
  return big_endian(data.size()) + body + big_endian(checksum);
}

/// plutovg's own encoder tries every filter on every row, which takes ten times as long. In a chart
/// nearly every pixel is like the one above it, so the "up" filter and run lengths do as well.
std::string pack_rows(std::span<const uint32_t> pixels, size_t width) {
  constexpr Bytef kUpFilter = 2;
  z_stream stream{};
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS, 8, Z_RLE) != Z_OK) throw std::bad_alloc();
  std::vector<Bytef> row(1 + 3 * width, kUpFilter);
  std::string packed;
  std::vector<char> piece(1 << 16);
  for (size_t start = 0; start < pixels.size(); start += width) {
    for (size_t x = 0; x < width; ++x) {
      const uint32_t pixel = pixels[start + x];
      const uint32_t above = start > 0 ? pixels[start + x - width] : 0;
      row[1 + 3 * x] = (pixel >> 16) - (above >> 16);
      row[2 + 3 * x] = (pixel >> 8) - (above >> 8);
      row[3 + 3 * x] = pixel - above;
    }
    stream.next_in = row.data();
    stream.avail_in = row.size();
    do {
      stream.next_out = reinterpret_cast<Bytef*>(piece.data());
      stream.avail_out = piece.size();
      deflate(&stream, start + width == pixels.size() ? Z_FINISH : Z_NO_FLUSH);
      packed.append(piece.data(), piece.size() - stream.avail_out);
    } while (stream.avail_out == 0);
  }
  deflateEnd(&stream);
  return packed;
}

}  // namespace

std::string write_png(const Drawing& drawing) {
  const int width = kScale * drawing.width;
  const int height = kScale * drawing.height;
  std::vector<uint32_t> pixels(static_cast<size_t>(width) * height, kWhite);
  Painter painter(pixels, width, height);
  for (const auto& mark : drawing.marks) std::visit(painter, mark);

  const std::string eight_bit_rgb{8, 2, 0, 0, 0};
  const std::string pixels_per_metre = big_endian(kScale * 96 * 10'000 / 254);
  return "\x89PNG\r\n\x1a\n" + chunk("IHDR", big_endian(width) + big_endian(height) + eight_bit_rgb) +
         chunk("pHYs", pixels_per_metre + pixels_per_metre + '\1') + chunk("IDAT", pack_rows(pixels, width)) +
         chunk("IEND", "");
}

}  // namespace ortprof
