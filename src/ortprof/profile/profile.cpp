#include "ortprof/profile/profile.hpp"

#include <algorithm>

#include "ortprof/base/text.hpp"
#include "ortprof/profile/provider.hpp"

namespace ortprof {

void add_note(std::vector<Note>& notes, Note note) {
  if (std::ranges::find(notes, note) == notes.end()) notes.push_back(std::move(note));
}

bool has_note(const std::vector<Note>& notes, NoteCode code) {
  return std::ranges::count(notes, code, &Note::code) > 0;
}

double Usage::waiting_share() const {
  return waiting_seconds > 0 ? waiting_seconds / (waiting_seconds + cpu_seconds) : 0;
}

bool Usage::waited_for_cores() const {
  constexpr double kWakingUp = 0.02;  // seconds that even an idle machine may take
  return waiting_share() > 0.1 && waiting_seconds > kWakingUp;
}

Usage& Usage::operator+=(const Usage& more) {
  seconds += more.seconds;
  cpu_seconds += more.cpu_seconds;
  waiting_seconds += more.waiting_seconds;
  return *this;
}

int Runtime::api_version() const {
  const std::vector<std::string> parts = split(version, '.');
  return parts.size() >= 2 && parts[0] == "1" ? parse_number<int>(parts[1]).value_or(0) : INT32_MAX;
}

const PluginProvider* Runtime::plugin_for(std::string_view provider) const {
  const auto found = std::ranges::find_if(
      plugins, [&](const PluginProvider& plugin) { return same_provider(plugin.provider, provider); });
  return found != plugins.end() ? &*found : nullptr;
}

const ProgramRun& Program::typical_run() const {
  std::vector<const ProgramRun*> ordered;
  for (const ProgramRun& run : runs) ordered.push_back(&run);
  std::ranges::sort(ordered, {}, &ProgramRun::wall_us);
  return *ordered[ordered.size() / 2];
}

Instrument Profile::node_instrument() const {
  const auto run =
      std::ranges::find_if(runs, [](const Run& each) { return each.instrument != Instrument::kNone; });
  return run == runs.end() ? Instrument::kNone : run->instrument;
}

std::string parent_path(const Profile& profile, uint32_t node) {
  std::string path;
  for (uint32_t parent = profile.nodes[node].parent; parent != kNone; parent = profile.nodes[parent].parent) {
    path.insert(0, profile.nodes[parent].name + (path.empty() ? "" : " > "));
  }
  return path;
}

}  // namespace ortprof
