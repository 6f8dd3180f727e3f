#include "ortprof/output/html/markup.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "ortprof/base/text.hpp"

namespace ortprof {

std::string_view class_of(Tone tone) {
  return std::array{"plain", "strong", "quiet", "good", "bad"}[static_cast<size_t>(tone)];
}

std::string to_html(const Facts& facts) {
  std::string html = "<dl>";
  for (const Fact& fact : facts) {
    if (!fact.label.empty()) html += fmt::format("<dt>{}</dt>", escape_markup(fact.label));
    html += fmt::format(R"(<dd class="{}">{}</dd>)", class_of(fact.tone), escape_markup(fact.text));
  }
  return html + "</dl>\n";
}

/// Names come first, as they do on the page's other tables.
std::string to_html(const Table& table) {
  const bool has_bars =
      std::ranges::any_of(table.lines, [](const Table::Line& line) { return line.bar.has_value(); });
  const auto row = [&](std::string_view tag, const auto& text_at, const std::string& bar) {
    std::string names;
    std::string numbers;
    for (size_t at = 0; const Table::Column& column : table.columns) {
      (column.is_name ? names : numbers) +=
          fmt::format(R"(<{0} class="{1}{2}">{3}</{0}>)", tag, column.is_name ? "name" : "number",
                      column.dispensable > 0 ? " extra" : "", escape_markup(text_at(at++)));
    }
    return names + (has_bars ? fmt::format(R"(<{0} class="bar">{1}</{0}>)", tag, bar) : "") + numbers;
  };
  std::string html = fmt::format("<div class=\"scroll\"><table>\n<thead><tr>{}</tr></thead>\n<tbody>\n",
                                 row("th", [&](size_t at) { return table.columns[at].header; }, ""));
  for (const Table::Line& line : table.lines) {
    const std::string bar =
        line.bar > 0 ? fmt::format(R"(<i style="width:{:.2f}%"></i>)", 100 * *line.bar) : "";
    html += fmt::format("<tr class=\"{}\">{}</tr>\n", class_of(line.tone),
                        row("td", [&](size_t at) { return line.cells[at]; }, bar));
  }
  return html + "</tbody></table></div>\n" +
         (table.caption.empty() ? "" : to_html(Paragraph{table.caption, Tone::kQuiet}));
}

std::string to_html(const Heading& heading) {
  return fmt::format("<h3>{}</h3>\n", escape_markup(heading.text));
}

std::string to_html(const Paragraph& paragraph) {
  std::vector<std::string> words = split(escape_markup(paragraph.text), ' ');
  // A browser would break a line after a flag's dashes.
  for (std::string& word : words) {
    if (word.starts_with("--")) word = "<span class=\"flag\">" + word + "</span>";
  }
  return fmt::format("<p class=\"{}\">{}</p>\n", class_of(paragraph.tone), fmt::join(words, " "));
}

std::string to_html(const Code& code) {
  std::string html;
  for (const std::string& line : code.lines) html += (html.empty() ? "" : "\n") + escape_markup(line);
  return "<pre><code>" + html + "</code></pre>\n";
}

}  // namespace ortprof
