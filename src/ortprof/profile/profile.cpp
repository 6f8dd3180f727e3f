#include "ortprof/profile/profile.hpp"

#include <algorithm>

namespace ortprof {

void add_note(std::vector<Note>& notes, Note note) {
  if (std::ranges::find(notes, note) == notes.end()) notes.push_back(std::move(note));
}

std::string parent_path(const Profile& profile, uint32_t node) {
  std::string path;
  for (uint32_t parent = profile.nodes[node].parent; parent != kNone; parent = profile.nodes[parent].parent) {
    path.insert(0, profile.nodes[parent].name + (path.empty() ? "" : " > "));
  }
  return path;
}

}  // namespace ortprof
