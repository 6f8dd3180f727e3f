#include "ortprof/import/json_layout.hpp"

#include <simdjson.h>

#include <algorithm>
#include <cmath>

#include "ortprof/base/text.hpp"
#include "ortprof/import/json_text.hpp"
#include "ortprof/import/limits.hpp"

namespace ortprof {
namespace ondemand = simdjson::ondemand;
static_assert(kTextPadding >= simdjson::SIMDJSON_PADDING);

namespace {

/// Where brackets do not balance, the parser's last token has no end.
std::string_view within(std::string_view text, std::string_view token) {
  const bool starts_inside = token.data() >= text.data() && token.data() < text.data() + text.size();
  if (!starts_inside || token.size() > static_cast<size_t>(text.data() + text.size() - token.data()))
    throw simdjson::simdjson_error(simdjson::TAPE_ERROR);
  return token;
}

/// Throws simdjson_error.
[[gnu::always_inline]] inline RawArg read_member(ondemand::field& field, std::string_view text) {
  const std::string_view key = field.escaped_key();
  ondemand::value& json = field.value();
  // A scalar is one token, which spares the walk to its end.
  std::string_view value = within(text, json.raw_json_token());
  if (value.starts_with('{') || value.starts_with('[')) value = within(text, json.raw_json());
  while (!value.empty() && static_cast<unsigned char>(value.back()) <= ' ') value.remove_suffix(1);
  const bool is_string = value.size() >= 2 && value.front() == '"';
  // Only a long value can nest past the limit, which measuring enforces.
  if (!is_string && value.size() > 4 * kMaxJsonDepth) measure_value(value);
  return {key, is_string ? value.substr(1, value.size() - 2) : value, is_string};
}

/// pandas writes whole numbers as 12.0.
std::optional<int64_t> microseconds(std::string_view token) {
  constexpr double kMaxTime = 1e16;
  if (const auto whole = token.size() <= 16 ? parse_number<int64_t>(token) : std::nullopt) return whole;
  const std::optional<double> time = parse_number<double>(token);
  return time && std::abs(*time) < kMaxTime ? std::optional(std::llround(*time)) : std::nullopt;
}

void read_event(ondemand::object object, std::string_view text, RawEvent& event) {
  for (ondemand::field field : object) {
    if (field.key() == "args" && field.value().type() == ondemand::json_type::object) {
      for (ondemand::field arg : field.value().get_object()) event.set_arg(read_member(arg, text));
      continue;
    }
    const auto [key, value, is_string] = read_member(field, text);
    if (key == "cat") event.category = value;
    if (key == "ph") event.phase = value;
    if (key == "name") event.name = value;
    if (key == "pid") event.pid = value;
    if (key == "tid") event.tid = value;
    if (key == "ts") event.start_text = value;
    if (key == "dur") event.duration_text = value;
  }
  const std::optional<int64_t> start = microseconds(event.start_text);
  const std::optional<int64_t> duration = microseconds(event.duration_text);
  event.start_us = start.value_or(0);
  event.duration_us = start && duration ? *duration : -1;
}

}  // namespace

struct JsonEventScanner::Parser : ondemand::parser {};

JsonEventScanner::JsonEventScanner() : parser_(std::make_unique<Parser>()) {}
JsonEventScanner::~JsonEventScanner() = default;

size_t JsonEventScanner::scan(std::string_view text, std::vector<RawArg>* all_args,
                              const std::function<void(const RawEvent&)>& receive) {
  const std::string_view events = text.substr(0, text.rfind('}') + 1);
  const char* last_read = nullptr;
  const auto length_read = [&] {
    const size_t start = last_read == nullptr ? 0 : static_cast<size_t>(last_read - events.data());
    return last_read == nullptr ? 0 : start + measure_value(events.substr(start)).length;
  };
  try {
    ondemand::document_stream stream =
        parser_->iterate_many(events.data(), events.size(), events.size(), true);
    for (ondemand::document_reference document : stream) {
      const char* start = document.current_location();
      RawEvent event;
      event.all_args = all_args;
      read_event(document.get_object(), events, event);
      receive(event);
      last_read = start;
    }
  } catch (const simdjson::simdjson_error&) {
    return length_read();
  }
  return length_read();
}

}  // namespace ortprof
