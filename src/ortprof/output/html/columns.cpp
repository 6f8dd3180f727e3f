#include "ortprof/output/html/columns.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "ortprof/base/text.hpp"
#include "ortprof/output/json/result_json.hpp"
#include "ortprof/profile/profile.hpp"

namespace ortprof {
namespace {

void append_number(std::string& json, auto number) {
  std::array<char, 32> digits;
  json.append(digits.data(), fmt::format_to(digits.data(), FMT_COMPILE("{}"), number));
}

}  // namespace

void append_json(std::string& json, const RawJson& value) { json += value.text; }

void append_json(std::string& json, std::string_view text) {
  const auto is_plain = [](char byte) { return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\'; };
  if (std::ranges::all_of(text, is_plain)) {
    json.append(1, '"').append(text).append(1, '"');
  } else {
    json += quote_json(printable(text));
  }
}

void append_json(std::string& json, double value) {
  if (!std::isfinite(static_cast<float>(value))) {
    json += "null";
  } else if (std::abs(value) < 1e18 && value == static_cast<double>(static_cast<int64_t>(value))) {
    append_number(json, static_cast<int64_t>(value));
  } else {
    append_number(json, static_cast<float>(value));
  }
}

void append_json(std::string& json, uint32_t index) {
  append_json(json, index == kNone ? NAN : static_cast<double>(index));
}

void append_json(std::string& json, const std::optional<double>& value) {
  append_json(json, value.value_or(NAN));
}

}  // namespace ortprof
