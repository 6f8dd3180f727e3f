#pragma once

#include <nlohmann/json.hpp>

#include <cmath>
#include <optional>

#include "ortprof/output/json/result_json.hpp"
#include "ortprof/profile/tensor_shape.hpp"

namespace ortprof {

inline constexpr int kSchema = 1;

/// Drops the digits that only a float's rounding made. Null if there is no finite value.
inline Json number(std::optional<double> value) {
  if (!value || !std::isfinite(*value)) return nullptr;
  return std::abs(*value) > 1e9 ? *value : std::round(*value * 1e6) / 1e6;
}

inline Json interval_json(std::optional<Interval> interval) {
  return interval && std::isfinite(interval->high)
             ? Json::array({number(interval->low), number(interval->high)})
             : Json();
}

Json list_json(const auto& items, const auto& convert) {
  Json list = Json::array();
  for (const auto& item : items) list.push_back(convert(item));
  return list;
}

inline Json notes_json(const std::vector<Note>& notes) {
  return list_json(notes, [](const Note& note) {
    return Json{{"code", to_string(note.code)}, {"message", note.message}};
  });
}

inline Json keys_json(const View& view) {
  return list_json(view.by, [](Key key) { return to_string(key); });
}

inline Json runtime_json(const Runtime& runtime) {
  return {{"version", runtime.version}, {"path", runtime.path}, {"providers", runtime.providers}};
}

inline Json inputs_json(const std::vector<InputSummary>& inputs) {
  return list_json(inputs, [](const InputSummary& input) {
    Json json{{"name", input.name}, {"type", input.type}, {"shape", input.shape}, {"values", input.values}};
    if (!input.largest.empty()) json.update({{"smallest", input.smallest}, {"largest", input.largest}});
    return json;
  });
}

Json finding_json(const Finding& finding);
Json sessions_json(const Report& report);

/// A report without its rows and findings.
Json summary_json(const Report& report);

}  // namespace ortprof
