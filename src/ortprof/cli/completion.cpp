#include "ortprof/cli/completion.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "ortprof/base/fail.hpp"

namespace ortprof {
namespace {

std::string for_bash(const std::vector<CommandOutline>& commands) {
  std::string names;
  std::string cases;
  for (const auto& [command, options] : commands) {
    names += command + " ";
    std::string flags;
    for (const auto& [option, choices] : options) {
      flags += "--" + option + " ";
      if (!choices.empty())
        cases += fmt::format("    \"{} --{} \"*) words='{}' ;;\n", command, option, fmt::join(choices, " "));
    }
    cases += fmt::format("    \"{} \"*\" -\"*) words='{}' ;;\n", command, flags);
  }
  return fmt::format(R"sh(_ortprof() {{
  local now=${{COMP_WORDS[COMP_CWORD]}} words=
  case "${{COMP_WORDS[1]}} ${{COMP_WORDS[COMP_CWORD-1]}} $now" in
{}  esac
  if [ "$COMP_CWORD" = 1 ]; then words='{}'; fi
  COMPREPLY=($(compgen -W "$words" -- "$now"))
}}
complete -o default -F _ortprof ortprof
)sh",
                     cases, names);
}

std::string for_fish(const std::vector<CommandOutline>& commands) {
  std::string script;
  for (const auto& [command, options] : commands) {
    script += fmt::format("complete -c ortprof -f -n __fish_use_subcommand -a {}\n", command);
    for (const auto& [option, choices] : options) {
      const std::string words = choices.empty() ? "" : fmt::format(" -x -a '{}'", fmt::join(choices, " "));
      script += fmt::format("complete -c ortprof -n '__fish_seen_subcommand_from {}' -l {}{}\n", command,
                            option, words);
    }
  }
  return script;
}

}  // namespace

std::string completion_script(const std::string& shell, const std::vector<CommandOutline>& commands) {
  if (shell == "fish") return for_fish(commands);
  if (shell == "zsh") return "autoload -U +X bashcompinit && bashcompinit\n" + for_bash(commands);
  if (shell != "bash") fail<UsageError>("completion knows bash, zsh and fish.");
  return for_bash(commands);
}

}  // namespace ortprof
