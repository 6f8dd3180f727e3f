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

/// Replaces `path` where it is whole, and no part of a longer file name.
void replace_whole(std::string& text, const std::string& path, std::string_view stand_in, bool needs_slash) {
  const auto letter = [&](size_t at) { return at < text.size() ? text[at] : ' '; };
  const auto ends_a_name = [&](size_t at) { return contains("/ \"'=:,;()[]\n", std::string(1, letter(at))); };
  for (size_t at = 0; (at = text.find(path, at)) != text.npos; ++at) {
    const size_t end = at + path.size();
    const bool ends_sentence = letter(end) == '.' && letter(end + 1) == ' ';
    const bool is_in_a_path = !needs_slash || letter(at - 1) == '/' || letter(end) == '/';
    if (!ends_a_name(at - 1) || !(ends_a_name(end) || ends_sentence) || !is_in_a_path) continue;
    text.replace(at, path.size(), stand_in);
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
  for (const std::string& home : homes_) replace_whole(text, home, "~", false);
  for (const std::string& name : names_) replace_whole(text, name, "USER", true);
  return text;
}

}  // namespace ortprof
