#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ortprof/output/chart/sheet.hpp"
#include "ortprof/stats/inference.hpp"

namespace ortprof {

struct Bar {
  double value = 0;
  Colour colour = palette::kBlue;
  std::string text;
  std::optional<Interval> interval;
};

struct BarPanel {
  enum Quantity : uint8_t { kTime, kCount, kPlain };
  std::string title;
  Quantity quantity = kTime;  ///< a time is in microseconds, and the title gets its unit
  double weight = 1;          ///< its part of the width
  std::vector<std::vector<Bar>> rows;
};

struct RowLabel {
  std::string text;
  Colour colour = palette::kInk;
};

/// Panels of horizontal bars, side by side on shared labels. Each panel has a row for each label.
void draw_bars(Sheet& sheet, const std::vector<RowLabel>& labels, const std::vector<BarPanel>& panels);

}  // namespace ortprof
