#include "ortprof/cli/console.hpp"

#include <fmt/format.h>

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

Console::Console() : on_terminal_(takes_escapes(2)) {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    const auto before = std::signal(signal, [](int number) { received_signal = number; });
    if (signal == SIGHUP && before == SIG_IGN) std::signal(signal, SIG_IGN);  // as nohup asks
  }
  // A failed write then says why, and temporary files are removed.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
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

void Console::die_of_signal() {
  std::signal(received_signal, SIG_DFL);
  std::raise(received_signal);
  std::_Exit(128 + received_signal);
}

}  // namespace ortprof
