#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// Defines an enum whose values have names in text: kBusyMachine is "busy-machine".
#define ORTPROF_ENUM(Name, ...)              \
  enum class Name : uint8_t { __VA_ARGS__ }; \
  constexpr std::string_view enumerators_of(Name) { return #__VA_ARGS__; }

namespace ortprof {

template <typename Enum>
concept NamedEnum = requires(Enum value) { enumerators_of(value); };

std::vector<std::string> names_of_enumerators(std::string_view enumerators);

template <NamedEnum Enum>
const std::vector<std::string>& names_of() {
  static const std::vector<std::string> names = names_of_enumerators(enumerators_of(Enum()));
  return names;
}

template <NamedEnum Enum>
const std::string& to_string(Enum value) {
  return names_of<Enum>().at(static_cast<size_t>(value));
}

template <NamedEnum Enum>
std::optional<Enum> from_name(std::string_view name) {
  for (size_t at = 0; at < names_of<Enum>().size(); ++at) {
    if (names_of<Enum>()[at] == name) return static_cast<Enum>(at);
  }
  return std::nullopt;
}

}  // namespace ortprof
