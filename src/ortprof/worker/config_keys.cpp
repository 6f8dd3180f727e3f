// ORT has no list of its keys, but its library holds each one as text.
#include "ortprof/worker/config_keys.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cstring>

#include "ortprof/base/files.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/profile/session_settings.hpp"

namespace ortprof {
namespace {

bool is_key_letter(char letter) {
  return std::islower(letter & 0xff) != 0 || std::isdigit(letter & 0xff) != 0 || letter == '_' ||
         letter == '.';
}

/// The C strings in `library` that start with `prefix` and hold only the letters of a key.
std::vector<std::string> keys_starting(std::string_view library, std::string_view prefix) {
  std::vector<std::string> keys;
  const char* const end = library.data() + library.size();
  for (const char* at = library.data() + 1;
       (at = static_cast<const char*>(
            ::memmem(at, static_cast<size_t>(end - at), prefix.data(), prefix.size()))) != nullptr;
       ++at) {
    const char* stop = std::find_if_not(at, end, is_key_letter);
    if (!is_key_letter(at[-1]) && stop != end && *stop == '\0') keys.emplace_back(at, stop);
  }
  return keys;
}

}  // namespace

void note_unknown_config(const Runtime& runtime, const SessionSettings& settings, std::vector<Note>& notes) {
  for (const auto& [key, value] : settings.config) {
    // A provider keeps its keys in a library of its own, or builds them from parts.
    if (!settings.providers.empty() && (key.starts_with("ep.") || key.starts_with("qnn."))) continue;
    if (key == kArenaGrowthKey) continue;
    const MappedFile library(runtime.path);
    if (std::ranges::count(keys_starting(library.bytes(), key), key) > 0) continue;
    std::vector<std::string> known;
    for (const char* family : {"session.", "optimization.", "memory.", "mlas.", "ep."})
      std::ranges::move(keys_starting(library.bytes(), family), std::back_inserter(known));
    const auto longer =
        std::ranges::find_if(known, [&](const std::string& other) { return other.ends_with("." + key); });
    const std::optional<std::string> nearest = longer != known.end() ? *longer : nearest_choice(key, known);
    notes.push_back({NoteCode::kUnknownConfig,
                     fmt::format("--config {} was passed on, but no such key was found in ONNX Runtime {}, "
                                 "so it may do nothing.{}",
                                 key, runtime.version, nearest ? " Did you mean " + *nearest + "?" : "")});
  }
}

}  // namespace ortprof
