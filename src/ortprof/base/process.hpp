#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ortprof/base/files.hpp"

namespace ortprof {

/// Whole messages between a process and its child.
class Channel {
 public:
  Channel() = default;
  explicit Channel(Descriptor socket) : socket_(std::move(socket)) {}

  /// The child's end. `on_orphaned` runs, on a thread of its own, if the parent goes away.
  static Channel to_parent(std::function<void()> on_orphaned);

  /// A peer that is gone shows at the next `receive`.
  void send(std::string_view message) const;
  /// Whether `receive` has something to say, after waiting at most `seconds`.
  bool wait(double seconds) const;
  /// Empty once the peer is gone.
  std::optional<std::string> receive() const;

 private:
  Descriptor socket_;
};

/// How a process ended.
struct Ending {
  int signal = 0;
  int status = 0;  ///< if no signal ended it

  /// From what `wait` gives.
  static Ending of(int wait_status);
  /// "exit status 1", "signal 11 (Segmentation fault)".
  std::string describe() const;
};

/// In a process group of its own, a child is out of the reach of Ctrl-C.
enum class ProcessGroup : uint8_t { kOwn, kParents };

/// A spawned program, killed when this object goes.
class ChildProcess {
 public:
  /// The child's standard output and error go to `log`. `variables`, as NAME=VALUE, replace the environment.
  ChildProcess(std::vector<std::string> command, const Path& log, std::vector<std::string> variables = {},
               ProcessGroup group = ProcessGroup::kOwn);
  ~ChildProcess() { finish(); }
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;

  const Channel& channel() const { return channel_; }
  /// Stops all its threads, spinning ones too, until `resume`.
  void suspend();
  /// From now until `suspend`, Ctrl-Z stops the child together with this process.
  void resume();
  /// Ends the child, unless it has ended.
  Ending finish();

 private:
  int id_ = 0;
  bool suspended_ = false;
  Channel channel_;
};

/// As a list for exec. It points into `words`.
std::vector<char*> pointers_to(std::vector<std::string>& words);

/// The end of what a process wrote to `log`, as a sentence that follows another, or "".
std::string last_output(const Path& log);

/// How often Ctrl-Z has stopped this process and its children.
unsigned times_stopped();

/// The executable or shared library that holds ortprof's code.
Path own_binary();
/// A file that is installed for ortprof's own use. Fails if it is missing.
Path own_helper(const std::string& name);

}  // namespace ortprof
