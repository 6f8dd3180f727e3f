#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The page's data is written straight to text, column by column. A JSON tree of a large profile would take
// longer to build than the trace takes to read.
namespace ortprof {

/// Text that is JSON already.
struct RawJson {
  std::string text = "null";
};

void append_json(std::string& json, const RawJson& value);
/// Control characters are spelled out, as in the terminal.
void append_json(std::string& json, std::string_view text);
/// To the precision of a float, unless it is whole. Null if it is not finite.
void append_json(std::string& json, double value);
/// Null for kNone.
void append_json(std::string& json, uint32_t index);
void append_json(std::string& json, const std::optional<double>& value);

void append_json_list(std::string& json, const auto& items, const auto& append) {
  json += '[';
  for (const auto& item : items) {
    append(item);
    json += ',';
  }
  if (json.back() == ',') json.pop_back();
  json += ']';
}

template <typename Item>
void append_json(std::string& json, const std::vector<Item>& items) {
  append_json_list(json, items, [&](const Item& item) { append_json(json, item); });
}

class JsonObject {
 public:
  JsonObject& set(std::string_view name, const auto& value) {
    append_json(start(name), value);
    return *this;
  }

  /// A list of one figure of each row.
  JsonObject& column(std::string_view name, const auto& rows, const auto& figure) {
    append_json_list(start(name), rows,
                     [&](const auto& row) { append_json(json_, std::invoke(figure, row)); });
    return *this;
  }

  RawJson finish() { return {std::move(json_ += '}')}; }

 private:
  std::string& start(std::string_view name) {
    return json_.append(json_.size() > 1 ? ",\"" : "\"").append(name).append("\":");
  }

  std::string json_ = "{";
};

}  // namespace ortprof
