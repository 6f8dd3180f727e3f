#include "ortprof/base/process.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <link.h>
#include <poll.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <mutex>
#include <thread>
#include <utility>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/base/transfer.hpp"

namespace ortprof {
namespace {

constexpr int kChildSocket = 3;

bool send_all(int socket, const void* data, size_t size) {
  return transfer_all(size, [&](size_t done) {
    return ::send(socket, static_cast<const char*>(data) + done, size - done, MSG_NOSIGNAL);
  });
}

bool receive_all(int socket, void* data, size_t size) {
  return transfer_all(
      size, [&](size_t done) { return ::recv(socket, static_cast<char*>(data) + done, size - done, 0); });
}

// A signal handler reads these, so they hold no lock. A free place holds 0.
std::array<std::atomic<int>, 256> running_children;
std::atomic<unsigned> stops;

void replace_running_child(int before, int after) {
  for (std::atomic<int>& place : running_children) {
    if (int expected = before; place.compare_exchange_strong(expected, after)) return;
  }
}

void signal_running_children(int signal) {
  for (const std::atomic<int>& place : running_children) {
    if (const int child = place) ::kill(child, signal);
  }
}

void stop_with_children(int /*signal*/) {
  const int cause = errno;
  struct sigaction own{};
  const struct sigaction usual{};
  signal_running_children(SIGSTOP);
  ::sigaction(SIGTSTP, &usual, &own);
  ::raise(SIGTSTP);
  ::sigaction(SIGTSTP, &own, nullptr);
  ++stops;
  signal_running_children(SIGCONT);
  errno = cause;
}

/// A program that handles Ctrl-Z itself keeps its handler.
void pass_on_ctrl_z() {
  struct sigaction action{};
  ::sigaction(SIGTSTP, nullptr, &action);
  if (action.sa_handler != SIG_DFL) return;
  action.sa_handler = stop_with_children;
  action.sa_flags = SA_RESTART | SA_NODEFER;
  ::sigaction(SIGTSTP, &action, nullptr);
}

}  // namespace

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

unsigned times_stopped() { return stops; }

Channel Channel::to_parent(std::function<void()> on_orphaned) {
  if (::fcntl(kChildSocket, F_SETFD, FD_CLOEXEC) != 0) fail("this program is for ortprof to start");
  ::prctl(PR_SET_PDEATHSIG, SIGCONT);  // a suspended child must wake to clean up
  std::signal(SIGHUP, SIG_IGN);        // which the kernel would prevent with this signal
  std::thread([on_orphaned = std::move(on_orphaned)] {
    pollfd parent{.fd = kChildSocket, .events = POLLRDHUP, .revents = 0};
    while (::poll(&parent, 1, -1) <= 0) {
    }
    on_orphaned();
  }).detach();
  return Channel(Descriptor(kChildSocket));
}

void Channel::send(std::string_view message) const {
  const size_t size = message.size();
  if (send_all(socket_.get(), &size, sizeof size)) send_all(socket_.get(), message.data(), size);
}

bool Channel::wait(double seconds) const {
  pollfd peer{.fd = socket_.get(), .events = POLLIN, .revents = 0};
  return ::poll(&peer, 1, static_cast<int>(seconds * 1000)) > 0;
}

std::optional<std::string> Channel::receive() const {
  size_t size = 0;
  if (!receive_all(socket_.get(), &size, sizeof size)) return std::nullopt;
  std::string message(size, '\0');
  if (!receive_all(socket_.get(), message.data(), size)) return std::nullopt;
  return message;
}

ChildProcess::ChildProcess(std::vector<std::string> command, const Path& log,
                           std::vector<std::string> variables, ProcessGroup group) {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    fail_with_errno("cannot open a socket");
  channel_ = Channel(Descriptor(ends[0]));
  const Descriptor child_end(ends[1]);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, child_end.get(), kChildSocket);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, log.c_str(), O_WRONLY | O_CREAT | O_APPEND, 0600);
  posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  if (group == ProcessGroup::kOwn) posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

  const int cause = ::posix_spawn(&id_, command[0].c_str(), &files, &attributes, pointers_to(command).data(),
                                  variables.empty() ? environ : pointers_to(variables).data());
  posix_spawn_file_actions_destroy(&files);
  posix_spawnattr_destroy(&attributes);
  errno = cause;
  if (cause != 0) fail_with_errno("cannot start " + command[0]);
}

void ChildProcess::suspend() {
  if (id_ == 0 || std::exchange(suspended_, true)) return;
  replace_running_child(id_, 0);
  ::kill(id_, SIGSTOP);
  siginfo_t stopped{};
  ::waitid(P_PID, static_cast<id_t>(id_), &stopped, WSTOPPED | WEXITED | WNOWAIT);
}

void ChildProcess::resume() {
  if (id_ == 0) return;
  static std::once_flag once;
  std::call_once(once, pass_on_ctrl_z);
  replace_running_child(0, id_);
  if (std::exchange(suspended_, false)) ::kill(id_, SIGCONT);
}

std::string last_output(const Path& log) {
  if (std::error_code absent; !std::filesystem::exists(log, absent)) return "";
  constexpr size_t kMostBytes = 400;
  const MappedFile file(log);
  const std::string_view text = trim(file.bytes());
  return text.empty()
             ? ""
             : " Its last output: " +
                   replace_all(text.substr(text.size() - std::min(text.size(), kMostBytes)), "\n", " ");
}

Ending Ending::of(int wait_status) {
  return WIFSIGNALED(wait_status) ? Ending{.signal = WTERMSIG(wait_status)}
                                  : Ending{.status = WEXITSTATUS(wait_status)};
}

std::string Ending::describe() const {
  return signal != 0 ? fmt::format("signal {} ({})", signal, ::strsignal(signal))
                     : fmt::format("exit status {}", status);
}

Ending ChildProcess::finish() {
  if (id_ == 0) return {};
  replace_running_child(id_, 0);
  ::kill(-id_, SIGKILL);
  ::kill(id_, SIGKILL);
  int status = 0;
  while (::waitpid(id_, &status, 0) < 0 && errno == EINTR) {
  }
  id_ = 0;
  return Ending::of(status);
}

Path own_binary() {
  Dl_info symbol{};
  link_map* object = nullptr;
  ::dladdr1(reinterpret_cast<void*>(&send_all), &symbol, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP);
  // The main program's name is empty.
  return std::filesystem::canonical(*object->l_name != '\0' ? object->l_name : "/proc/self/exe");
}

Path own_helper(const std::string& name) {
  const Path file = own_binary().parent_path().parent_path() / "libexec" / name;
  if (!std::filesystem::exists(file)) fail("{} is missing. Install ortprof again.", file.string());
  return file;
}

}  // namespace ortprof
