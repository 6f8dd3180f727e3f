#include "ortprof/base/identity.hpp"

#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <utility>

#include "ortprof/base/environment.hpp"
#include "ortprof/base/text.hpp"

namespace ortprof {
namespace {

/// Replaces `part` where one of `boundaries` or the text's end lies on each side, and its word is a path.
void replace_in_paths(std::string& text, const std::string& part, std::string_view stand_in,
                      const std::string& boundaries) {
  const auto is_boundary = [&](size_t at) {
    return at >= text.size() || contains(boundaries, text.substr(at, 1));
  };
  for (size_t at = 0; (at = text.find(part, at)) != text.npos; ++at) {
    const size_t end = at + part.size();
    const size_t word = text.rfind(' ', at) + 1;
    const bool is_path = contains(std::string_view(text).substr(word, text.find(' ', end) - word), "/");
    if (!is_path || !is_boundary(at - 1) || !(is_boundary(end) || text.substr(end, 2) == ". ")) continue;
    text.replace(at, part.size(), stand_in);
    at += stand_in.size() - 1;
  }
}

}  // namespace

IdentityMask::IdentityMask()
    : homes_{environment_variable("HOME")},
      names_{environment_variable("USER"), environment_variable("LOGNAME")} {
  passwd account{};
  passwd* found = nullptr;
  std::array<char, 4096> storage{};
  if (::getpwuid_r(::getuid(), &account, storage.data(), storage.size(), &found) == 0 && found != nullptr) {
    homes_.emplace_back(account.pw_dir);
    names_.emplace_back(account.pw_name);
  }
  for (const std::string& home : std::exchange(homes_, {})) {
    std::error_code absent;
    homes_.insert(homes_.end(),
                  {std::string(without_suffix(home, "/")), std::filesystem::canonical(home, absent)});
  }
  std::erase_if(homes_, [](const std::string& home) { return home.size() < 2 || !home.starts_with('/'); });
  std::erase(names_, "");
}

std::string IdentityMask::operator()(std::string text) const {
  const std::string around_a_name = "/ \"'=:,;()[]\n";
  for (const std::string& home : homes_) replace_in_paths(text, home, "~", around_a_name);
  // "root" is a common word, and names nobody.
  for (const std::string& name : names_)
    replace_in_paths(text, name, "USER", around_a_name + (name == "root" ? "" : "-_."));
  return text;
}

}  // namespace ortprof
