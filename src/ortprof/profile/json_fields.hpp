#pragma once

#include <nlohmann/json.hpp>

#include <optional>

#include "ortprof/base/enum_names.hpp"

template <typename Value>
struct nlohmann::adl_serializer<std::optional<Value>> {
  static void to_json(json& out, const std::optional<Value>& value) { out = value ? json(*value) : json(); }
  static void from_json(const json& in, std::optional<Value>& value) {
    value = in.is_null() ? std::nullopt : std::optional(in.get<Value>());
  }
};

/// A name that a later release added reads as the first value.
template <ortprof::NamedEnum Enum>
struct nlohmann::adl_serializer<Enum> {
  static void to_json(auto& out, Enum value) { out = ortprof::to_string(value); }
  static void from_json(const json& in, Enum& value) {
    value = ortprof::from_name<Enum>(in.get_ref<const std::string&>()).value_or(Enum());
  }
};

namespace ortprof {

/// A field that is missing keeps its default, and one that is unknown is passed over. So a release can add
/// fields.
void read_field(const nlohmann::json& object, const char* name, auto& value) {
  const auto& members = object.get_ref<const nlohmann::json::object_t&>();
  if (const auto member = members.find(name); member != members.end()) member->second.get_to(value);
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
