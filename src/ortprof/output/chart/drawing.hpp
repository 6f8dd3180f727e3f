#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

// A chart as plain marks, in CSS pixels from the top left. SVG and PNG are both written from it.
namespace ortprof {

using Colour = uint32_t;  ///< 0xRRGGBB

struct Point {
  double x = 0;
  double y = 0;
};

struct Box {
  double x, y, width, height;
  Colour colour;
};

struct Stroke {
  std::vector<Point> points;
  double width;
  Colour colour;
};

struct Dot {
  Point centre;
  double radius;
  Colour colour;
};

struct Label {
  Point start;  ///< of the baseline
  std::string text;
  double size;
  Colour colour;
};

struct Drawing {
  std::string title;
  int width = 0;
  int height = 0;
  std::vector<std::variant<Box, Stroke, Dot, Label>> marks;  ///< from back to front, on white
};

std::string write_svg(const Drawing& drawing);
/// At two pixels for each of the drawing's.
std::string write_png(const Drawing& drawing);

}  // namespace ortprof
