#include "ortprof/cli/console.hpp"

#include <fmt/format.h>
#include <sys/resource.h>

#include <atomic>
#include <csignal>
#include <cstdio>

#include "ortprof/base/environment.hpp"
#include "ortprof/base/text.hpp"

namespace ortprof {
namespace {

std::atomic<int> received_signal = 0;

bool takes_escapes(int descriptor) {
  return terminal_width(descriptor) && environment_variable("TERM") != "dumb";
}

}  // namespace

TextStyle style_of(int descriptor) {
  const std::optional<int> columns = parse_number<int>(environment_variable("COLUMNS"));
  const std::optional<int> of_terminal = terminal_width(descriptor);
  const std::optional<int> width = columns > 0 ? columns : of_terminal;
  return {width ? std::optional(static_cast<size_t>(*width)) : std::nullopt,
          takes_escapes(descriptor) && environment_variable("NO_COLOR").empty(), of_terminal.has_value()};
}

Console::Console(bool runs_program) : on_terminal_(takes_escapes(2)) {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    const auto before = std::signal(signal, [](int number) { received_signal = number; });
    if ((signal == SIGHUP || runs_program) && before == SIG_IGN)
      std::signal(signal, SIG_IGN);  // as nohup asks
  }
  // A failed write then says why, and temporary files are removed.
  // A child inherits a signal that is ignored, but not a handler.
  for (const int signal : {SIGPIPE, SIGXFSZ}) {
    if (std::signal(signal, [](int) {}) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

bool Console::wants_to_stop() { return received_signal != 0; }

void Console::on_progress(std::string_view stage, double fraction) {
  constexpr double kRedrawSeconds = 0.15;  // also keeps quick work silent
  if (!on_terminal_ || since_drawn_.seconds() < kRedrawSeconds) return;
  since_drawn_ = {};
  const std::string line = fmt::format("▕{}▏{:3.0f}%  {}", draw_bar(fraction, 24), 100 * fraction, stage);
  std::fputs(("\r" + elide(line, style_of(2).width.value_or(80) - 1) + "\x1b[K").c_str(), stderr);
  shown_ = true;
}

void Console::clear() {
  if (shown_) std::fputs("\r\x1b[K", stderr);
  shown_ = false;
}

void Console::die_if_terminated() {
  if (received_signal != 0 && received_signal != SIGINT) die_of_signal();
}

void Console::die_of_signal() { die_of_signal(received_signal); }

void Console::die_of_signal(int signal) {
  const rlimit no_core{};
  ::setrlimit(RLIMIT_CORE, &no_core);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
  std::_Exit(128 + signal);
}

}  // namespace ortprof
