#include "ortprof/base/enum_names.hpp"

#include <cctype>

#include "ortprof/base/text.hpp"

namespace ortprof {

std::vector<std::string> names_of_enumerators(std::string_view enumerators) {
  std::vector<std::string> names;
  for (const std::string& enumerator : split(enumerators, ',')) {
    std::string name;
    for (const char letter : trim(enumerator).substr(1)) {
      if (std::isupper(letter) != 0 && !name.empty()) name += '-';
      name += letter;
    }
    names.push_back(lowercase(name));
  }
  return names;
}

}  // namespace ortprof
