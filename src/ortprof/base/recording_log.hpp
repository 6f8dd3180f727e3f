#pragma once

#include <sys/stat.h>

#include <array>
#include <cmath>
#include <cstdint>
#include <ctime>
#include <map>
#include <string>
#include <string_view>

// What the hook in a recorded program and ortprof share, in a private folder. Each of the program's processes
// maps the same files, so all is on record when one is killed. The hook links none of ortprof's code.
namespace ortprof::recording {

inline constexpr const char* kFolderVariable = "ORTPROF_RECORDING";
inline constexpr const char* kProgramFile = "/program";
inline constexpr const char* kOrdersFile = "/orders";
/// Each session has a folder with this prefix. It holds "facts", "log", and a folder for each sample.
inline constexpr const char* kSessionPrefix = "session-";
inline constexpr uint32_t kMostSessions = 256;

inline int64_t now_ns() {
  timespec now{};
  ::clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1'000'000'000 + now.tv_nsec;
}

/// Changes when the file does. Empty if there is none.
inline std::string stamp_of(const char* path) {
  struct stat file{};
  if (::stat(path, &file) != 0) return "";
  return std::to_string(file.st_size) + " " +
         std::to_string(file.st_mtim.tv_sec * 1'000'000'000 + file.st_mtim.tv_nsec);
}

struct ProgramLog {
  int64_t last_run_end_ns = 0;
  int64_t covered_ns =
      0;  ///< in which any run went on, short of the gaps between runs that a longer one spans
  int64_t sample_bytes = 0;
  int64_t model_bytes = 0;
  uint32_t sessions = 0;
  uint32_t traces = 0;
  uint32_t runtimes = 0;      ///< that a process loaded
  uint32_t old_runtimes = 0;  ///< which the hook left alone
};

struct RunRecord {
  int64_t start_ns = 0;
  int64_t duration_ns = 0;
  uint64_t shapes = 0;  ///< a hash
  float elements = 0;
  uint32_t thread = 0;
};

/// Near 0 for runs that probably did the same work.
inline double distance(const RunRecord& a, const RunRecord& b) {
  const auto apart = [](double x, double y) { return std::abs(std::log((x + 1) / (y + 1))); };
  return apart(static_cast<double>(a.duration_ns), static_cast<double>(b.duration_ns)) +
         apart(a.elements, b.elements) + (a.shapes == b.shapes ? 0 : 0.05);
}

struct SampleRecord {
  RunRecord run;
  uint32_t folder = 0;  ///< its number
  uint32_t inputs = 0;
  int64_t bytes = 0;
};

/// Why the inputs of some run were not kept.
enum class Obstacle : uint8_t { kNone, kOnDevice, kNotTensors, kTooLarge };

/// One model with one set of options, in all processes.
struct SessionLog {
  int64_t runs, run_ns;
  int64_t sampling_ns;
  int64_t creations, creation_ns;
  uint32_t processes;
  uint32_t trace;  ///< the number in the name of ORT's own, or 0
  uint32_t is_sampling;
  uint32_t sample_count, sample_folders;
  Obstacle obstacle;
  std::array<SampleRecord, 32> samples;
  std::array<RunRecord, 1024> first_creations;
  std::array<RunRecord, 32768> first_runs;
  std::array<RunRecord, 16384> later_runs;  ///< a uniform sample of the rest
};

/// What is known of a session, or ordered for it. docs/architecture.md lists the keys.
using Facts = std::map<std::string, std::string, std::less<>>;

inline std::string encode(const Facts& facts) {
  std::string text;
  for (const auto& [key, value] : facts) text += key + '\x1f' + value + '\x1e';
  return text;
}

inline Facts decode(std::string_view text) {
  Facts facts;
  for (size_t end = 0; (end = text.find('\x1e')) != text.npos; text.remove_prefix(end + 1)) {
    if (const size_t middle = text.find('\x1f'); middle < end)
      facts.emplace(text.substr(0, middle), text.substr(middle + 1, end - middle - 1));
  }
  return facts;
}

inline std::string value_of(const Facts& facts, std::string_view key) {
  const auto found = facts.find(key);
  return found != facts.end() ? found->second : "";
}

/// Those whose keys have this prefix, without it.
inline Facts below(const Facts& facts, std::string_view prefix) {
  Facts part;
  for (auto at = facts.lower_bound(prefix); at != facts.end() && at->first.starts_with(prefix); ++at)
    part.emplace(at->first.substr(prefix.size()), at->second);
  return part;
}

/// Whether a user's `word` means the model with this name and path: its name, its file, or the end of its
/// path.
inline bool names_model(const std::string& word, const std::string& name, const std::string& path) {
  return word == name || word == path || path.ends_with("/" + word) ||
         path.substr(0, path.rfind('.')).ends_with("/" + word);
}

}  // namespace ortprof::recording
