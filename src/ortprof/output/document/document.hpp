#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

// A result as people read it, apart from how any one form lays it out. No string here is escaped.
namespace ortprof {

enum class Tone : uint8_t { kPlain, kStrong, kQuiet, kGood, kBad };

struct Fact {
  std::string label;
  std::string text;
  Tone tone = Tone::kPlain;
};
using Facts = std::vector<Fact>;

struct Table {
  struct Column {
    std::string header;
    bool is_name = false;  ///< else a number
    int dispensable = 0;   ///< a narrow terminal drops the highest first, and never 0
  };
  struct Line {
    std::vector<std::string> cells;
    std::optional<double> bar;  ///< 0 to 1, drawn before the first name
    Tone tone = Tone::kPlain;
  };
  std::vector<Column> columns;
  std::vector<Line> lines;
  std::string caption;
};

struct Heading {
  std::string text;
};

struct Paragraph {
  std::string text;
  Tone tone = Tone::kPlain;
};

struct Code {
  std::string language;
  std::vector<std::string> lines;
};

using DocumentBlock = std::variant<Facts, Table, Heading, Paragraph, Code>;
using Blocks = std::vector<DocumentBlock>;

struct Document {
  std::string title;
  Blocks blocks;

  void add(Blocks more) { std::ranges::move(more, std::back_inserter(blocks)); }
};

}  // namespace ortprof
