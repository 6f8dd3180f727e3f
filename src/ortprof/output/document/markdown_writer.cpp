#include "ortprof/output/document/markdown_writer.hpp"

#include <fmt/format.h>

#include <cctype>

#include "ortprof/base/text.hpp"

namespace ortprof {
namespace {

std::string escape(std::string_view raw, Tone tone = Tone::kPlain) {
  const std::string text = printable(trim(raw, " "));
  const auto is_word = [&](size_t at) {
    return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
  };
  std::string escaped;
  for (size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    const bool is_markup =
        contains("\\`*[]|~$#@", {&letter, 1}) || (letter == '_' && !(is_word(at - 1) && is_word(at + 1)));
    // A bare address would become a link.
    const bool is_link = (letter == ':' && text.substr(at, 3) == "://") ||
                         (letter == '.' && at >= 3 && text.substr(at - 3, 3) == "www");
    if (is_markup || is_link) escaped += '\\';
    escaped += letter == '<'   ? "&lt;"
               : letter == '>' ? "&gt;"
               : letter == '&' ? "&amp;"
                               : std::string(1, letter);
  }
  return escaped.empty() || tone == Tone::kPlain || tone == Tone::kQuiet ? escaped : "**" + escaped + "**";
}

struct BlockWriter {
  std::string operator()(const Heading& heading) const { return "#### " + escape(heading.text) + "\n"; }
  std::string operator()(const Paragraph& paragraph) const {
    return escape(paragraph.text, paragraph.tone) + "\n";
  }

  std::string operator()(const Facts& facts) const {
    std::string text;
    for (const Fact& fact : facts) {
      text += fact.label.empty() ? "; " : fmt::format("{}- {}: ", text.empty() ? "" : "\n", fact.label);
      text += escape(fact.text, fact.tone);
    }
    return text + "\n";
  }

  /// Names come first here, since a page wraps them.
  std::string operator()(const Table& table) const {
    const auto line = [&](const auto& cell) {
      std::string text = "|";
      for (const bool names : {true, false}) {
        for (size_t at = 0; at < table.columns.size(); ++at)
          text += table.columns[at].is_name == names ? " " + cell(at) + " |" : "";
      }
      return text + "\n";
    };
    std::string text = line([&](size_t at) { return escape(table.columns[at].header); });
    text += line([&](size_t at) { return std::string(table.columns[at].is_name ? ":--" : "--:"); });
    for (const Table::Line& row : table.lines)
      text += line([&](size_t at) { return escape(row.cells[at], row.tone); });
    return table.caption.empty() ? text : text + "\n" + escape(table.caption) + "\n";
  }

  /// No line can close the fence, as none starts with a backtick.
  std::string operator()(const Code& code) const {
    std::string text = "```" + code.language + "\n";
    for (const std::string& line : code.lines) text += printable(line) + "\n";
    return text + "```\n";
  }
};

}  // namespace

std::string write_markdown(const Document& document, const std::vector<Note>& notes) {
  std::string text = "### " + escape(document.title) + "\n";
  for (const auto& block : document.blocks) text += "\n" + std::visit(BlockWriter(), block);
  for (const Note& note : notes) text += "\n> Note: " + escape(note.message) + "\n";
  return text;
}

}  // namespace ortprof
