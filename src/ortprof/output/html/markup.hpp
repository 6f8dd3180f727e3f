#pragma once

#include <string>
#include <string_view>

#include "ortprof/output/document/document.hpp"

namespace ortprof {

/// The CSS class of a tone.
std::string_view class_of(Tone tone);

std::string to_html(const Facts& facts);
std::string to_html(const Table& table);
std::string to_html(const Heading& heading);
std::string to_html(const Paragraph& paragraph);
std::string to_html(const Code& code);

}  // namespace ortprof
