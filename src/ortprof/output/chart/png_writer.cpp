#include <png.h>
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

/// In a chart nearly every pixel is like the one above it, so the "up" filter and run lengths do as well as
/// trying every filter, in a tenth of the time.
std::string encode(std::vector<uint32_t>& pixels, int width, int height) {
  std::vector<png_bytep> rows;
  for (size_t start = 0; start < pixels.size(); start += static_cast<size_t>(width))
    rows.push_back(reinterpret_cast<png_bytep>(&pixels[start]));
  std::string file;
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
  png_infop info = png_create_info_struct(png);
  const auto append = [](png_structp writer, png_bytep bytes, size_t count) {
    static_cast<std::string*>(png_get_io_ptr(writer))->append(reinterpret_cast<const char*>(bytes), count);
  };
  png_set_write_fn(png, &file, append, [](png_structp) {});
  png_set_filter(png, 0, PNG_FILTER_UP);
  png_set_compression_strategy(png, Z_RLE);
  png_set_IHDR(png, info, width, height, 8, PNG_COLOR_TYPE_RGB, PNG_INTERLACE_NONE,
               PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  constexpr png_uint_32 kPixelsPerMetre = kScale * 96 * 10'000 / 254;
  png_set_pHYs(png, info, kPixelsPerMetre, kPixelsPerMetre, PNG_RESOLUTION_METER);
  png_set_rows(png, info, rows.data());
  png_write_png(png, info, PNG_TRANSFORM_BGR | PNG_TRANSFORM_STRIP_FILLER_AFTER, nullptr);
  png_destroy_write_struct(&png, &info);
  return file;
}

}  // namespace

std::string write_png(const Drawing& drawing) {
  const int width = kScale * drawing.width;
  const int height = kScale * drawing.height;
  std::vector<uint32_t> pixels(static_cast<size_t>(width) * height, kWhite);
  Painter painter(pixels, width, height);
  for (const auto& mark : drawing.marks) std::visit(painter, mark);

  return encode(pixels, width, height);
}

}  // namespace ortprof
