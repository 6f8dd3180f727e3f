#include "ortprof/base/users_program.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstring>
#include <future>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/kernel_files.hpp"
#include "ortprof/base/recording_log.hpp"
#include "ortprof/base/resource_use.hpp"
#include "ortprof/base/stopwatch.hpp"
#include "ortprof/base/watcher.hpp"

namespace ortprof {
namespace {

class Launch {
 public:
  Launch() {
    posix_spawn_file_actions_init(&files);
    posix_spawnattr_init(&attributes);
    // glibc would leave its two signals for threads ignored, and sigaddset refuses them.
    constexpr uint64_t kSignals32And33 = uint64_t{3} << 31;
    sigset_t to_reset{};
    std::memcpy(&to_reset, &kSignals32And33, sizeof kSignals32And33);
    posix_spawnattr_setsigdefault(&attributes, &to_reset);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
  }
  ~Launch() {
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
  }
  Launch(const Launch&) = delete;
  Launch& operator=(const Launch&) = delete;

  /// Calls `watch` with the program's id many times a second, until the program ends. It must not throw.
  ProgramOutcome run(const std::vector<std::string>& command, const Variables& variables,
                     const std::function<void(int)>& watch) const {
    std::vector<std::string> environment;
    for (char** entry = environ; *entry != nullptr; ++entry) {
      if (!variables.contains({*entry, std::strcspn(*entry, "=")})) environment.emplace_back(*entry);
    }
    for (const auto& [name, value] : variables) environment.push_back(name + "=" + value);
    ProgramOutcome outcome{.start_ns = recording::now_ns()};
    int id = 0;
    const auto spawn = [&](std::vector<std::string> words) {
      return ::posix_spawnp(&id, words[0].c_str(), &files, &attributes, pointers_to(words).data(),
                            pointers_to(environment).data());
    };
    int cause = spawn(command);
    // A shell also runs a script that has no "#!".
    if (std::vector<std::string> in_shell{"/bin/sh", "-c", R"("$0" "$@")"}; cause == ENOEXEC) {
      in_shell.insert(in_shell.end(), command.begin(), command.end());
      cause = spawn(in_shell);
    }
    if (cause != 0)
      throw CannotStart(fmt::format("cannot start {}: {}.", command[0], std::strerror(cause)),
                        cause == ENOENT ? 127 : 126);

    auto end_ns = std::async(std::launch::async, [id] {
      for (siginfo_t ended{};
           ::waitid(P_PID, static_cast<id_t>(id), &ended, WEXITED | WNOWAIT) != 0 && errno == EINTR;) {
      }
      return recording::now_ns();
    });
    for (; end_ns.wait_for(std::chrono::milliseconds(50)) == std::future_status::timeout; watch(id))
      outcome.peak_bytes =
          std::max(outcome.peak_bytes, kernel_bytes(fmt::format("/proc/{}/status", id), "VmHWM"));
    outcome.end_ns = end_ns.get();
    int status = 0;
    rusage usage{};
    ::wait4(id, &status, 0, &usage);
    outcome.ending = Ending::of(status);
    for (const timeval& time : {usage.ru_utime, usage.ru_stime})
      outcome.cpu_seconds += static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
    // The kernel starts a child's peak at its parent's, so a lower one is known only from the readings above.
    if (const uint64_t peak = static_cast<uint64_t>(usage.ru_maxrss) * 1024;
        peak > resource_use().peak_resident_bytes || outcome.peak_bytes == 0)
      outcome.peak_bytes = peak;
    return outcome;
  }

  posix_spawn_file_actions_t files{};
  posix_spawnattr_t attributes{};
};

constexpr std::array kRelayedSignals{SIGHUP,  SIGINT,  SIGQUIT,   SIGTERM, SIGUSR1,
                                     SIGUSR2, SIGALRM, SIGVTALRM, SIGIO,   SIGPWR};
std::atomic<uint32_t> received_signals = 0;

/// Passes on the signals that the program did not get itself. Nothing tells a process whether a signal was
/// for its whole group, as Ctrl-C is, so a witness stands in the group and dies of those that were.
class SignalRelay {
 public:
  SignalRelay() {
    received_signals = 0;
    struct sigaction action{};
    action.sa_handler = [](int signal) { received_signals |= 1U << signal; };
    action.sa_flags = SA_RESTART;
    for (size_t at = 0; at < kRelayedSignals.size(); ++at) {
      ::sigaction(kRelayedSignals[at], nullptr, &before_[at]);
      if (before_[at].sa_handler != SIG_IGN) ::sigaction(kRelayedSignals[at], &action, nullptr);
    }
    post_witness();
  }
  ~SignalRelay() {
    for (size_t at = 0; at < kRelayedSignals.size(); ++at)
      ::sigaction(kRelayedSignals[at], &before_[at], nullptr);
  }
  SignalRelay(const SignalRelay&) = delete;
  SignalRelay& operator=(const SignalRelay&) = delete;

  void pass_on(int program) {
    const uint32_t signals = received_signals.exchange(0);
    if (signals == 0) return;
    const bool reached_group = witness_ && witness_->channel().wait(0.05);
    if (reached_group) post_witness();
    if (reached_group && ::getpgid(program) == ::getpgrp()) return;
    for (const int signal : kRelayedSignals) {
      if ((signals >> signal & 1) != 0) ::kill(program, signal);
    }
  }

 private:
  void post_witness() {
    try {
      witness_.emplace(std::vector<std::string>{"/bin/sh", "-c", "ulimit -c 0; exec cat <&3"}, "/dev/null",
                       std::vector<std::string>{"PATH=/usr/bin:/bin"}, ProcessGroup::kParents);
    } catch (const Error&) {
      witness_.reset();  // a minimal image has no shell
    }
  }

  std::array<struct sigaction, kRelayedSignals.size()> before_{};
  std::optional<ChildProcess> witness_;
};

}  // namespace

ProgramOutcome run_in_foreground(const std::vector<std::string>& command, const Variables& variables) {
  SignalRelay relay;
  return Launch().run(command, variables, [&](int id) { relay.pass_on(id); });
}

ProgramOutcome run_unattended(const std::vector<std::string>& command, const Variables& variables,
                              const Path& output, const Path& errors, double timeout_seconds) {
  Launch launch;
  std::error_code absent;
  posix_spawn_file_actions_addopen(&launch.files, STDIN_FILENO,
                                   std::filesystem::is_regular_file("/dev/stdin", absent)
                                       ? std::filesystem::canonical("/dev/stdin").c_str()
                                       : "/dev/null",
                                   O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&launch.files, STDOUT_FILENO, output.c_str(), O_WRONLY | O_CREAT | O_TRUNC,
                                   0600);
  posix_spawn_file_actions_addopen(&launch.files, STDERR_FILENO, errors.c_str(), O_WRONLY | O_CREAT | O_TRUNC,
                                   0600);
  posix_spawnattr_setflags(&launch.attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);
  const Stopwatch running;
  std::exception_ptr cause;
  const ProgramOutcome outcome = launch.run(command, variables, [&](int id) {
    try {
      check_interrupt();
      if (running.seconds() > timeout_seconds)
        fail(
            "the program still ran after {} s, and was stopped. It must end by itself. If it needs longer, "
            "raise --timeout.",
            timeout_seconds);
    } catch (...) {
      cause = std::current_exception();
      ::kill(-id, SIGKILL);
    }
  });
  if (cause) std::rethrow_exception(cause);
  return outcome;
}

}  // namespace ortprof
