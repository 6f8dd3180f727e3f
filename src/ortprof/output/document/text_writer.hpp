#pragma once

#include <optional>
#include <string>

#include "ortprof/output/document/document.hpp"
#include "ortprof/output/output.hpp"

namespace ortprof {

std::string write_text(const Document& document, const TextStyle& style);

/// Wrapped, with later lines indented under the text.
std::string write_fact(const Fact& fact, size_t label_width, const TextStyle& style);

/// `width` columns, of which `fraction` are filled.
std::string draw_bar(double fraction, size_t width);

}  // namespace ortprof
