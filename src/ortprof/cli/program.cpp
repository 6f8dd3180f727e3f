#include "ortprof/cli/program.hpp"

#include <cerrno>
#include <cstdio>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/units.hpp"
#include "ortprof/cli/command.hpp"
#include "ortprof/cli/console.hpp"
#include "ortprof/output/document/text_writer.hpp"

namespace ortprof {
namespace {

enum Status : uint8_t { kDone, kFailed, kWrongUsage, kGateTripped };

void tell(const std::string& label, const std::string& message, Tone tone = Tone::kPlain) {
  std::fputs(write_fact({label, message, tone}, label.size() + 1, style_of(2)).c_str(), stderr);
}

/// A reader that has had enough, as head does, is no failure.
void print(const std::string& text, FILE* stream = stdout) {
  const bool written =
      std::fwrite(text.data(), 1, text.size(), stream) == text.size() && std::fflush(stream) == 0;
  if (!written && errno != EPIPE) fail_with_errno("cannot write to standard output");
}

/// One output that fails must not cost the others, after a long measurement.
Status deliver(const Command& command, const Result& result) {
  Status status = kDone;
  const auto attempt = [&](const auto& write) {
    try {
      write();
    } catch (const Error& error) {
      tell("ortprof:", error.what(), Tone::kBad);
      status = kFailed;
    }
  };
  const bool leaves_output = command.action == Action::kRecord;
  attempt([&] {
    print(render(result, command.format, style_of(leaves_output ? 2 : 1)), leaves_output ? stderr : stdout);
  });
  // There JSON and Markdown would have their notes twice.
  const bool has_notes =
      leaves_output && (command.format == Format::kJson || command.format == Format::kMarkdown);
  for (const Note& note : has_notes ? std::vector<Note>() : notes_of(result)) tell("note:", note.message);
  for (const Path& file : command.outputs) attempt([&] { save(result, file); });

  if (const auto* sweep = std::get_if<Sweep>(&result); sweep != nullptr && !sweep->failures.empty())
    return kFailed;
  const auto* comparison = std::get_if<Comparison>(&result);
  if (comparison != nullptr && command.fail_if_larger && comparison->is_larger_by(*command.fail_if_larger)) {
    tell("ortprof:",
         "B's peak memory is more than " + format_share(*command.fail_if_larger) + " larger than A's.",
         Tone::kBad);
    status = kGateTripped;
  }
  if (comparison == nullptr || !command.fail_if_slower) return status;
  if (!comparison->is_slower_by(*command.fail_if_slower)) return status;
  const auto phase = std::ranges::max_element(comparison->phases, {},
                                              [](const ChangedPhase& own) { return own.ratio.interval.low; });
  const bool is_of_phase =
      phase != comparison->phases.end() && phase->ratio.interval.low > 1 + *command.fail_if_slower;
  tell("ortprof:",
       "B is more than " + format_share(*command.fail_if_slower) + " slower than A" +
           (is_of_phase ? " in " + to_string(phase->phase) : "") + ", beyond noise.",
       Tone::kBad);
  return kGateTripped;
}

int carry_out(const std::vector<std::string>& words) {
  const Command command = parse_command(words);
  Console console(command.action == Action::kRecord);
  if (command.action == Action::kPrint) {
    print(command.message);
    return kDone;
  }
  if ((command.action == Action::kDiff || command.action == Action::kTune) && !command.run.command.empty())
    tell("ortprof:",
         "this runs the program several times, with its output hidden. All else that it does happens each "
         "time.");
  const Result result = execute(command);
  console.clear();
  const Status status = deliver(command, result);
  if (command.action == Action::kRecord) {
    const ProgramRun& run = std::get<Report>(result).profile->program.value().runs.front();
    if (run.signal != 0) Console::die_of_signal(run.signal);
    return run.exit_status;
  }
  Console::die_if_terminated();  // tune answers a signal with its best so far
  return status;
}

}  // namespace

int run_program(const std::vector<std::string>& words) {
  try {
    return carry_out(words);
  } catch (const Interrupted&) {
    Console::die_of_signal();
  } catch (const CannotStart& error) {
    tell("ortprof:", error.what(), Tone::kBad);
    return error.status;
  } catch (const UsageError& error) {
    tell("ortprof:", error.what(), Tone::kBad);
    return kWrongUsage;
  } catch (const std::bad_alloc&) {
    tell("ortprof:", "there is not enough memory for this input.", Tone::kBad);
  } catch (const std::exception& error) {
    tell("ortprof:", error.what(), Tone::kBad);
  }
  return kFailed;
}

}  // namespace ortprof
