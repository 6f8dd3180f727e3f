#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "ortprof/output/chart/drawing.hpp"
#include "ortprof/output/chart/font.hpp"

namespace ortprof {

namespace palette {
inline constexpr Colour kInk = 0x1b2330, kQuiet = 0x5d6878, kRule = 0x8c96a5, kGrid = 0xe6e9ee,
                        kGrey = 0xb4bcc8;
// Okabe and Ito's colours, which stay apart under each kind of colour blindness.
inline constexpr Colour kBlue = 0x0072b2, kOrange = 0xe69f00, kGreen = 0x009e73, kRed = 0xd55e00,
                        kSky = 0x56b4e9;
inline constexpr std::array<Colour, 7> kSeries{kBlue, kOrange, kGreen, 0xcc79a7, kSky, kRed, kInk};
}  // namespace palette

/// Round values that span `low` to `high`, at most `count` steps apart.
struct Ticks {
  Ticks(double low, double high, double count);
  std::string text(double value) const;

  double step;
  std::vector<double> values;
};

/// A drawing that grows downwards, with the parts that all charts share.
class Sheet {
 public:
  enum Align : uint8_t { kLeft, kCentre, kRight };
  struct Swatch {
    std::string text;
    Colour colour;
  };
  static constexpr double kWidth = 920, kMargin = 28, kTextSize = 12, kSmallSize = 11;

  explicit Sheet(const std::string& title);

  /// Wraps at spaces.
  void paragraph(const std::string& text, double size, Colour colour);
  void legend(std::span<const Swatch> swatches);

  /// `text` is printable, and its middle lies at `at.y`.
  void label(Point at, Align align, const std::string& text, double size, Colour colour);
  void add(auto mark) { drawing_.marks.emplace_back(std::move(mark)); }

  Drawing finish();

  const Font font;
  double y = kMargin;  ///< where the next part starts

 private:
  Drawing drawing_;
};

}  // namespace ortprof
