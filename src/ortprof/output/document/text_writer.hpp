#pragma once

#include <optional>
#include <string>

#include "ortprof/output/document/document.hpp"

namespace ortprof {

struct TextStyle {
  std::optional<size_t> width;  ///< with none, no name is cut and no line is wrapped
  bool colour = false;
  bool on_terminal = false;
};

std::string write_text(const Document& document, const TextStyle& style);

/// Wrapped, with later lines indented under the text.
std::string write_fact(const Fact& fact, size_t label_width, const TextStyle& style);

/// `width` columns, of which `fraction` are filled.
std::string draw_bar(double fraction, size_t width);

}  // namespace ortprof
