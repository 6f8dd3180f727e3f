#include "ortprof/output/chart/sheet.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "ortprof/base/text.hpp"
#include "ortprof/base/units.hpp"
#include "ortprof/stats/round_step.hpp"

namespace ortprof {
namespace {

constexpr double kLineWidth = Sheet::kWidth - 2 * Sheet::kMargin;

}  // namespace

Ticks::Ticks(double low, double high, double count) : step(round_step((high - low) / count)) {
  const auto last = std::lround(std::floor(high / step + 1e-9));
  for (auto at = std::lround(std::ceil(low / step)); at <= last; ++at)
    values.push_back(static_cast<double>(at) * step);
}

std::string Ticks::text(double value) const {
  const int decimals = std::max(0, -static_cast<int>(std::floor(std::log10(step))));
  const std::string size =
      decimals > 0 ? fmt::format("{:.{}f}", std::abs(value), decimals) : format_count(std::abs(value));
  return value == 0 ? "0" : value < 0 ? "−" + size : size;
}

Sheet::Sheet(const std::string& title) : drawing_{.title = printable(title)} {
  constexpr double kTitleSize = 17;
  label({kMargin, y + 7}, kLeft, font.fit(title, kTitleSize, kLineWidth), kTitleSize, palette::kInk);
  y += 24;
}

void Sheet::paragraph(const std::string& text, double size, Colour colour) {
  constexpr size_t kLongest = 400;
  std::vector<std::string> lines;
  for (const std::string& word : split(elide(printable(text), kLongest), ' ')) {
    if (!lines.empty() && font.width(lines.back() + " " + word, size) <= kLineWidth) {
      lines.back() += " " + word;
    } else {
      lines.push_back(font.fit(word, size, kLineWidth));
    }
  }
  for (const std::string& line : lines) {
    label({kMargin, y + 0.75 * size}, kLeft, line, size, colour);
    y += 1.5 * size;
  }
}

void Sheet::legend(std::span<const Swatch> swatches) {
  constexpr double kSide = 10, kIndent = 16, kLineHeight = 18;
  if (swatches.empty()) return;
  y += 6;
  for (double x = kMargin; const Swatch& swatch : swatches) {
    const std::string text = font.fit(swatch.text, kTextSize, kLineWidth - kIndent);
    const double width = kIndent + font.width(text, kTextSize);
    if (x > kMargin && x + width > kMargin + kLineWidth) {
      x = kMargin;
      y += kLineHeight;
    }
    add(Box{x, y + (kLineHeight - kSide) / 2, kSide, kSide, swatch.colour});
    label({x + kIndent, y + kLineHeight / 2}, kLeft, text, kTextSize, palette::kInk);
    x += width + 22;
  }
  y += kLineHeight;
}

void Sheet::label(Point at, Align align, const std::string& text, double size, Colour colour) {
  constexpr double kHalfCapitalHeight = 0.36;
  if (text.empty()) return;
  const double x = at.x - font.width(text, size) * static_cast<double>(align) / 2;
  add(Label{{x, at.y + kHalfCapitalHeight * size}, text, size, colour});
}

Drawing Sheet::finish() {
  drawing_.width = kWidth;
  drawing_.height = static_cast<int>(std::ceil(y + kMargin - 6));
  return std::move(drawing_);
}

}  // namespace ortprof
