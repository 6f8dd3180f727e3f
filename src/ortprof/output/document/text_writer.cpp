#include "ortprof/output/document/text_writer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "ortprof/base/text.hpp"

namespace ortprof {
namespace {

constexpr size_t kGap = 2;
constexpr size_t kBarWidth = 8;
constexpr size_t kReadableName = 26;

std::string paint(std::string_view text, Tone tone, const TextStyle& style) {
  if (!style.colour || tone == Tone::kPlain || text.empty()) return std::string(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", std::array{"", "1", "2", "32", "31"}[static_cast<size_t>(tone)],
                     text);
}

std::string padding(std::string_view text, size_t width) {
  return std::string(width - std::min(width, display_width(text)), ' ');
}

class TableLayout {
 public:
  TableLayout(Table table, const TextStyle& style) : table_(std::move(table)), style_(style) {
    for (const Table::Column& column : table_.columns) widths_.push_back(display_width(column.header));
    for (Table::Line& line : table_.lines) {
      if (line.bar) bar_width_ = kBarWidth;
      for (size_t at = 0; at < widths_.size(); ++at)
        widths_[at] = std::max(widths_[at], display_width(line.cells[at] = printable(line.cells[at])));
    }
    if (style.width) fit(*style.width);
  }

  std::string write() const {
    Table::Line header{.tone = Tone::kQuiet};
    for (const Table::Column& column : table_.columns) header.cells.push_back(column.header);
    std::string text = write(header);
    for (const Table::Line& line : table_.lines) text += write(line);
    return text + write_fact({"", table_.caption, Tone::kQuiet}, kGap, style_);
  }

 private:
  /// With names cut to `name_width`.
  size_t total_width(size_t name_width) const {
    size_t total = bar_width_ > 0 ? bar_width_ + kGap : 0;
    for (size_t at = 0; at < widths_.size(); ++at) {
      if (widths_[at] > 0)
        total += kGap + (table_.columns[at].is_name ? std::min(widths_[at], name_width) : widths_[at]);
    }
    return total;
  }

  /// Drops the lesser columns until names are readable, then cuts the longest names.
  void fit(size_t width) {
    while (total_width(kReadableName) > width) {
      const auto least = std::ranges::max_element(table_.columns, {}, &Table::Column::dispensable);
      if (least->dispensable <= 3 && bar_width_ == kBarWidth) {
        bar_width_ /= 2;
      } else if (least->dispensable > 0) {
        least->dispensable = 0;
        widths_[static_cast<size_t>(least - table_.columns.begin())] = 0;
      } else {
        bar_width_ = 0;
        break;
      }
    }
    size_t name_width = width;
    while (name_width > 4 && total_width(name_width) > width) --name_width;
    for (size_t at = 0; at < widths_.size(); ++at)
      widths_[at] = table_.columns[at].is_name ? std::min(widths_[at], name_width) : widths_[at];
  }

  std::string write(const Table::Line& line) const {
    std::array<std::string, 2> halves;  // before and after the bar
    for (size_t at = 0; at < widths_.size(); ++at) {
      if (widths_[at] == 0) continue;
      const bool is_name = table_.columns[at].is_name;
      const std::string cell = elide(line.cells[at], widths_[at]);
      halves[is_name ? 1 : 0] += std::string(kGap, ' ') + (is_name ? cell + padding(cell, widths_[at])
                                                                   : padding(cell, widths_[at]) + cell);
    }
    halves[1].erase(halves[1].find_last_not_of(' ') + 1);
    std::string bar =
        bar_width_ > 0 ? std::string(kGap, ' ') + draw_bar(line.bar.value_or(0), bar_width_) : "";
    if (style_.colour)
      bar = line.tone == Tone::kPlain ? "\x1b[36m" + bar + "\x1b[0m" : paint(bar, line.tone, style_);
    return paint(halves[0], line.tone, style_) + bar + paint(halves[1], line.tone, style_) + "\n";
  }

  Table table_;
  const TextStyle& style_;
  std::vector<size_t> widths_;  ///< 0 for a column that is dropped
  size_t bar_width_ = 0;
};

struct BlockWriter {
  const TextStyle& style;

  std::string operator()(const Table& table) const { return TableLayout(table, style).write(); }
  std::string operator()(const Heading& heading) const {
    return write_fact({"", heading.text, Tone::kStrong}, 0, style);
  }
  std::string operator()(const Paragraph& paragraph) const {
    return write_fact({"", paragraph.text, paragraph.tone}, kGap, style);
  }

  std::string operator()(const Facts& facts) const {
    constexpr size_t kUsualLabel = 8;  // so that blocks line up
    size_t label_width = kUsualLabel;
    for (const Fact& fact : facts) label_width = std::max(label_width, fact.label.size());
    std::string text;
    for (const Fact& fact : facts)
      text += write_fact({std::string(kGap, ' ') + fact.label, fact.text, fact.tone}, label_width + 2 * kGap,
                         style);
    return text;
  }

  /// Never wrapped, so that it can be pasted.
  std::string operator()(const Code& code) const {
    std::string text;
    for (const std::string& line : code.lines) text += printable(line) + "\n";
    return text;
  }
};

}  // namespace

std::string draw_bar(double fraction, size_t width) {
  constexpr auto kEighths = std::to_array<std::string_view>({" ", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"});
  auto left = std::lround((fraction > 0 ? std::min(fraction, 1.0) : 0) * 8 * static_cast<double>(width));
  std::string bar;
  for (size_t column = 0; column < width; ++column, left -= 8)
    bar += kEighths[static_cast<size_t>(std::clamp(left, 0L, 8L))];
  return bar;
}

std::string write_fact(const Fact& fact, size_t label_width, const TextStyle& style) {
  const std::string text = printable(fact.text);
  const size_t room = style.width ? std::max(*style.width, label_width + 8) - label_width : SIZE_MAX;
  const bool is_path = text.starts_with('/') && fact.tone == Tone::kQuiet &&
                       fact.label.find_first_not_of(' ') == std::string::npos;
  std::string result;
  for (const std::string& line : is_path ? std::vector{elide(text, room)} : wrap(text, room)) {
    const std::string_view label = result.empty() ? fact.label : std::string_view();
    result += paint(label, Tone::kQuiet, style) + padding(label, label_width) +
              paint(line, fact.tone, style) + "\n";
  }
  return result;
}

std::string write_text(const Document& document, const TextStyle& style) {
  const BlockWriter writer{style};
  std::string text = writer(Heading{document.title});
  for (bool after_heading = true; const auto& block : document.blocks) {
    text += (after_heading ? "" : "\n") + std::visit(writer, block);
    after_heading = std::holds_alternative<Heading>(block);
  }
  return text;
}

}  // namespace ortprof
