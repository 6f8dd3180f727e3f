#pragma once

#include <nlohmann/json.hpp>

#include <optional>

template <typename Value>
struct nlohmann::adl_serializer<std::optional<Value>> {
  static void to_json(json& out, const std::optional<Value>& value) { out = value ? json(*value) : json(); }
  static void from_json(const json& in, std::optional<Value>& value) {
    value = in.is_null() ? std::nullopt : std::optional(in.get<Value>());
  }
};

namespace ortprof {

template <typename Value>
void read_field(const nlohmann::json& object, const char* name, Value& value) {
  object.at(name).get_to(value);
}

template <typename Value>
void read_field(const nlohmann::json& object, const char* name, std::optional<Value>& value) {
  if (object.contains(name)) object.at(name).get_to(value);
}

}  // namespace ortprof

#define ORTPROF_READ_FIELD(member) ortprof::read_field(nlohmann_json_j, #member, nlohmann_json_t.member);

/// Defines what ORTPROF_DECLARE_JSON declares, as an object with the named members. Unlike the
/// library's own macro, which makes templates, it lets one file hold the code.
#define ORTPROF_DEFINE_JSON(Type, ...)                                           \
  void to_json(nlohmann::json& nlohmann_json_j, const Type& nlohmann_json_t) {   \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(NLOHMANN_JSON_TO, __VA_ARGS__))     \
  }                                                                              \
  void from_json(const nlohmann::json& nlohmann_json_j, Type& nlohmann_json_t) { \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(ORTPROF_READ_FIELD, __VA_ARGS__))   \
  }
