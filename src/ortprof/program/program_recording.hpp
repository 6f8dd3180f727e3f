#pragma once

#include "ortprof/base/scratch_folder.hpp"
#include "ortprof/base/users_program.hpp"
#include "ortprof/measure/options.hpp"
#include "ortprof/program/session_log.hpp"

namespace ortprof {

/// How much the hook keeps, beyond the times of sessions and runs.
enum class Depth : uint8_t { kTimes, kSamples, kSamplesOrTraces };

/// One run of a program under the hook. All that it holds of the program's inputs goes when it does.
class ProgramRecording {
 public:
  ProgramRecording(RunOptions options, Depth depth);

  void run_in_foreground();
  /// Fails unless the program ends well, having run a session that the overrides reached.
  void run_unattended();
  /// Instead of running a program, for a hook that this process has loaded and pointed at `folder`.
  void read_logs();

  const Path& folder() const { return folder_.path(); }
  /// Of the program's standard output, after `run_unattended`.
  std::string output_hash() const;

  /// With `only_session` and no override, only that session's nodes are timed. Timing the nodes takes a
  /// replay, and an interrupt of that leaves the rest.
  Profile profile(bool with_nodes) const;
  /// The sessions that can be replayed. Fails, with the reason, if there is none. Each of the others gets a
  /// note.
  KeptWorkload workload(std::vector<Note>* notes = nullptr) const;

 private:
  Variables variables() const;
  bool is_chosen(const LoggedSession& logged) const;
  std::vector<Note> unused_overrides() const;
  Note explain_no_session() const;

  RunOptions options_;
  ScratchFolder folder_;
  std::optional<ProgramOutcome> outcome_;
  std::optional<recording::ProgramLog> log_;  ///< empty if the program removed it
  std::vector<LoggedSession> sessions_;
};

}  // namespace ortprof
