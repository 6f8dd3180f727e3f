#pragma once

#include <atomic>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "ortprof/base/recording_log.hpp"

namespace ortprof::hook {

using namespace recording;

/// Guards what the hook keeps for the whole process. A fork never happens while it is held.
std::mutex& process_mutex();

/// A fault of the hook's must never reach the program.
void quietly(const auto& work) noexcept {
  try {
    work();
  } catch (...) {  // NOLINT(bugprone-empty-catch)
  }
}

template <typename Number>
Number add_to(Number& shared, std::type_identity_t<Number> amount) {
  return std::atomic_ref(shared).fetch_add(amount, std::memory_order_relaxed);
}

/// A session's folder, as this process has mapped it.
struct SessionFolder {
  std::string path;
  SessionLog* log = nullptr;
  ProgramLog* program = nullptr;
  bool keeps_samples = false;
  int process = 0;  ///< the last to create the session

  /// Returns whether to offer its inputs to `keep_sample`. It sets the run's thread.
  bool log_run(RunRecord& run) const;
};

/// One that ORT's profiler times in the program stays so for only a few runs.
bool has_profiled_enough(int64_t runs, int64_t run_ns);

/// Writes one recording. It lives as long as the process.
class Recorder {
 public:
  /// Null if the folder is not that of a recording.
  static Recorder* open(const std::string& folder);
  /// That of ortprof record, or null.
  static Recorder* of_environment();
  ~Recorder();

  /// Adds to what the program asks for: the model's identity, the user's overrides, and "trace" if ORT's
  /// profiler is to be on. The model is `bytes`, or else at the path in "model".
  Facts plan(Facts facts, std::string_view bytes);
  /// Null if it cannot be logged.
  SessionFolder* log_creation(Facts facts, int64_t start_ns, int64_t end_ns);

  /// A model that later comes as bytes may be this file.
  void add_known_file(const char* path);

  bool overrides_providers() const { return orders_.contains("set:provider:0"); }
  /// Empty unless the user overrides the threads of all sessions.
  std::string threads_for_all() const {
    return orders_.contains("session") ? "" : value_of(orders_, "set:threads");
  }
  ProgramLog& program() const { return *program_; }

 private:
  Recorder(std::string folder, ProgramLog* program);
  void identify_bytes(std::string_view bytes, Facts& facts);
  void identify_file(Facts& facts) const;
  void apply_orders(Facts& facts) const;
  bool needs_profiler(const Facts& facts);

  const std::string folder_;
  ProgramLog* const program_;
  const Facts orders_;
  std::vector<std::string> known_files_;
  std::map<std::string, SessionFolder> sessions_;
  std::map<std::string, std::pair<std::string, std::string>>
      temporaries_;  ///< the first file of each, and its session
};

}  // namespace ortprof::hook
