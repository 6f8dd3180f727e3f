#pragma once

#include <nlohmann/json.hpp>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The page's data goes column by column, which is smaller than row by row.
namespace ortprof {

/// Its numbers have the precision of a float, unless they are whole.
using PageJson = nlohmann::basic_json<std::map, std::vector, std::string, bool, int64_t, uint64_t, float>;

/// Control characters are spelled out, as in the terminal.
PageJson page_value(std::string_view text);
/// Null if it is not finite.
PageJson page_value(double value);
/// Null for kNone.
PageJson page_value(uint32_t index);
PageJson page_value(const std::optional<double>& value);
PageJson page_value(std::same_as<PageJson> auto value) { return value; }

template <typename Item>
PageJson page_value(const std::vector<Item>& items) {
  PageJson::array_t list;
  for (const Item& item : items) list.push_back(page_value(item));
  return list;
}

class JsonObject {
 public:
  JsonObject& set(std::string_view name, auto&& value) {
    json_[name] = page_value(std::forward<decltype(value)>(value));
    return *this;
  }

  /// A list of one figure of each row.
  JsonObject& column(std::string_view name, const auto& rows, const auto& figure) {
    PageJson::array_t list;
    for (const auto& row : rows) list.push_back(page_value(std::invoke(figure, row)));
    json_[name] = std::move(list);
    return *this;
  }

  PageJson finish() { return std::move(json_); }

 private:
  PageJson json_ = PageJson::object();
};

}  // namespace ortprof
