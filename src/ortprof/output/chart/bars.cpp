#include "ortprof/output/chart/bars.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "ortprof/base/units.hpp"

namespace ortprof {
namespace {

constexpr double kWidestLabel = 300, kLabelGap = 12, kPanelGap = 26, kTextGap = 6, kRowGap = 8;

/// From zero, the bar and its interval.
Interval extent_of(const Bar& bar) {
  const Interval around = bar.interval.value_or(Interval{});
  return {std::min({0.0, bar.value, around.low}), std::max({0.0, bar.value, around.high})};
}

class PanelPainter {
 public:
  PanelPainter(Sheet& sheet, const BarPanel& panel, double left, double width)
      : sheet_(sheet), panel_(panel), left_(left), width_(width) {
    for (const std::vector<Bar>& row : panel.rows) {
      for (const Bar& bar : row)
        range_ = {std::min(range_.low, extent_of(bar).low), std::max(range_.high, extent_of(bar).high)};
    }
    // The largest scale at which each bar's text still fits to its right.
    pixels_per_value_ = range_.high > range_.low ? width / (range_.high - range_.low) : width;
    for (const std::vector<Bar>& row : panel.rows) {
      for (const Bar& bar : row) {
        const double room = width - kTextGap - sheet.font.width(bar.text, Sheet::kSmallSize);
        const double length = extent_of(bar).high - range_.low;
        if (length > 0) pixels_per_value_ = std::min(pixels_per_value_, std::max(room, 1.0) / length);
      }
    }
  }

  void draw(double top, double row_height) {
    const double bottom = top + row_height * static_cast<double>(panel_.rows.size());
    draw_axis(top, bottom);
    for (double y = top; const std::vector<Bar>& row : panel_.rows) {
      const double thickness = row.size() > 1 ? 13 : 15;
      for (double bar_y = y + (row_height - thickness * static_cast<double>(row.size())) / 2;
           const Bar& bar : row) {
        draw_bar(bar, bar_y, thickness - 1);
        bar_y += thickness;
      }
      y += row_height;
    }
    sheet_.add(Stroke{{{x_of(0), top}, {x_of(0), bottom}}, 1, palette::kRule});
  }

 private:
  double x_of(double value) const { return left_ + (value - range_.low) * pixels_per_value_; }

  void draw_axis(double top, double bottom) {
    const bool is_time = panel_.quantity == BarPanel::kTime;
    const TimeUnit unit = is_time ? time_unit_for(std::max(range_.high, -range_.low)) : TimeUnit{"", 1};
    const std::string title = is_time ? fmt::format("{} ({})", panel_.title, unit.symbol) : panel_.title;
    sheet_.label({left_, top - 14}, Sheet::kLeft, sheet_.font.fit(title, Sheet::kTextSize, width_),
                 Sheet::kTextSize, palette::kInk);
    const double low = range_.low / unit.microseconds;
    const double span = width_ / pixels_per_value_ / unit.microseconds;
    const double steps = width_ / (span < 1e4 ? 48 : 90);
    const Ticks ticks(low, low + span,
                      panel_.quantity == BarPanel::kCount && span >= 1 ? std::min(steps, span) : steps);
    for (const double value : ticks.values) {
      const double x = std::round(x_of(value * unit.microseconds));
      const std::string text = ticks.text(value);
      if (x + sheet_.font.width(text, Sheet::kSmallSize) / 2 > left_ + width_ + kPanelGap / 2) break;
      if (value != 0) sheet_.add(Stroke{{{x, top}, {x, bottom}}, 1, palette::kGrid});
      sheet_.label({x, bottom + 12}, Sheet::kCentre, text, Sheet::kSmallSize, palette::kQuiet);
    }
  }

  void draw_bar(const Bar& bar, double y, double height) {
    const double middle = y + height / 2;
    if (bar.value != 0) {
      const double length = std::max(1.0, std::abs(bar.value) * pixels_per_value_);
      sheet_.add(Box{bar.value < 0 ? x_of(0) - length : x_of(0), y, length, height, bar.colour});
    }
    if (bar.interval) {
      const auto [low, high] = std::pair(x_of(bar.interval->low), x_of(bar.interval->high));
      sheet_.add(Stroke{{{low, middle}, {high, middle}}, 1, palette::kInk});
      for (const double x : {low, high})
        sheet_.add(Stroke{{{x, middle - 3}, {x, middle + 3}}, 1, palette::kInk});
    }
    if (bar.text.empty()) return;
    // No grid line runs through the text.
    const double x = x_of(extent_of(bar).high) + kTextGap;
    sheet_.add(Box{x - 2, y - 0.5, sheet_.font.width(bar.text, Sheet::kSmallSize) + 4, height + 1, 0xffffff});
    sheet_.label({x, middle}, Sheet::kLeft, bar.text, Sheet::kSmallSize, palette::kQuiet);
  }

  Sheet& sheet_;
  const BarPanel& panel_;
  double left_, width_;
  Interval range_;
  double pixels_per_value_;
};

}  // namespace

void draw_bars(Sheet& sheet, const std::vector<RowLabel>& labels, const std::vector<BarPanel>& panels) {
  double weights = 0;
  size_t bars_in_row = 1;
  for (const BarPanel& panel : panels) {
    weights += panel.weight;
    for (const std::vector<Bar>& row : panel.rows) bars_in_row = std::max(bars_in_row, row.size());
  }
  const double row_height = kRowGap + 14 * static_cast<double>(bars_in_row);
  const double top = sheet.y + 40;

  std::vector<std::string> texts;
  double widest = 0;
  for (const RowLabel& label : labels) {
    texts.push_back(sheet.font.fit(label.text, Sheet::kTextSize, kWidestLabel));
    widest = std::max(widest, sheet.font.width(texts.back(), Sheet::kTextSize));
  }
  double left = Sheet::kMargin + std::ceil(widest) + kLabelGap;
  for (size_t row = 0; row < labels.size(); ++row) {
    sheet.label({left - kLabelGap, top + (static_cast<double>(row) + 0.5) * row_height}, Sheet::kRight,
                texts[row], Sheet::kTextSize, labels[row].colour);
  }
  const double room =
      Sheet::kWidth - Sheet::kMargin - left - kPanelGap * static_cast<double>(panels.size() - 1);
  for (const BarPanel& panel : panels) {
    const double width = std::floor(room * panel.weight / weights);
    PanelPainter(sheet, panel, left, width).draw(top, row_height);
    left += width + kPanelGap;
  }
  sheet.y = top + row_height * static_cast<double>(labels.size()) + 28;
}

}  // namespace ortprof
