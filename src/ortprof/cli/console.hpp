#pragma once

#include <string_view>

#include "ortprof/base/stopwatch.hpp"
#include "ortprof/base/watcher.hpp"
#include "ortprof/output/document/text_writer.hpp"

namespace ortprof {

/// How to write to standard output (1) or standard error (2).
TextStyle style_of(int descriptor);

/// Shows progress on a terminal, and turns Ctrl-C, SIGTERM and SIGHUP into an orderly stop.
class Console final : public Watcher {
 public:
  /// A user's program must inherit the signals as they were, so with one a signal that is ignored stays so.
  explicit Console(bool runs_program);
  ~Console() override { clear(); }
  void on_progress(std::string_view stage, double fraction) override;
  bool wants_to_stop() override;
  void clear();

  /// Ends the process by the signal that came, as a shell expects.
  [[noreturn]] static void die_of_signal();
  /// The same, for the signal that ended a program. It leaves no core file of its own.
  [[noreturn]] static void die_of_signal(int signal);
  /// The same, after SIGTERM or SIGHUP: a job that was cancelled must not look like a success.
  static void die_if_terminated();

 private:
  bool on_terminal_;
  bool shown_ = false;
  Stopwatch since_drawn_;
};

}  // namespace ortprof
