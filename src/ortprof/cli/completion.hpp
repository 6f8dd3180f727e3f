#pragma once

#include <string>
#include <vector>

namespace ortprof {

struct CommandOutline {
  struct Option {
    std::string name;  ///< without its dashes
    std::vector<std::string> choices;
  };
  std::string name;
  std::vector<Option> options;
};

std::string completion_script(const std::string& shell, const std::vector<CommandOutline>& commands);

}  // namespace ortprof
