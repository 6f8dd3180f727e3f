#include "ortprof/program/program_recording.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "ortprof/base/environment.hpp"
#include "ortprof/base/fail.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/base/watcher.hpp"
#include "ortprof/measure/subject.hpp"
#include "ortprof/profile/merge.hpp"
#include "ortprof/profile/session_settings.hpp"
#include "ortprof/program/orders.hpp"
#include "ortprof/program/replay.hpp"
#include "ortprof/program/wall_time.hpp"

namespace ortprof {
using namespace recording;
namespace {

constexpr size_t kMostReplays = 12;

std::string after(const char* variable, const char* separator) {
  const std::string present = environment_variable(variable);
  return present.empty() ? "" : present + separator;
}

}  // namespace

ProgramRecording::ProgramRecording(RunOptions options, Depth depth) : options_(std::move(options)) {
  check_fits_program(options_);
  Facts orders = orders_for(options_);
  if (depth != Depth::kTimes) orders["sample"];
  if (depth == Depth::kSamplesOrTraces && options_.method != Instrument::kProbe)
    orders["profile"] = options_.method == Instrument::kOrt ? "always" : "unless-replayed";
  write_atomically(folder().string() + kProgramFile, std::string(sizeof(ProgramLog), '\0'));
  write_atomically(folder().string() + kOrdersFile, encode(orders));
}

Variables ProgramRecording::variables() const {
  Path hook = own_helper("libortprof-hook.so");
  // The loader splits its list at these.
  if (contains_any(hook.string(), {" ", ":"}))
    std::filesystem::create_symlink(std::exchange(hook, folder() / "hook.so"), folder() / "hook.so");
  // AddressSanitizer refuses to start behind a preloaded library, unless it is told that this is meant.
  return {{kFolderVariable, folder()},
          {"LD_PRELOAD", after("LD_PRELOAD", ":") + hook.string()},
          {"ASAN_OPTIONS", after("ASAN_OPTIONS", ":") + "verify_asan_link_order=0"}};
}

void ProgramRecording::read_logs() {
  if (const Path file = folder().string() + kProgramFile; std::filesystem::exists(file))
    std::memcpy(static_cast<void*>(&log_.emplace()), MappedFile(file).bytes().data(), sizeof(ProgramLog));
  sessions_ = read_session_logs(folder());
}

void ProgramRecording::run_in_foreground() {
  outcome_ = ortprof::run_in_foreground(options_.command, variables());
  read_logs();
}

void ProgramRecording::run_unattended() {
  outcome_ = ortprof::run_unattended(options_.command, variables(), folder() / "output", folder() / "errors",
                                     options_.timeout_seconds);
  if (const Ending& ending = outcome_->ending; ending.signal != 0 || ending.status != 0) {
    const std::vector<std::string> flags = override_flags(options_);
    fail("the program ended with {}{}{}.{}", ending.describe(), flags.empty() ? "" : " under ",
         join_for_shell(flags), last_output(folder() / "errors"));
  }
  read_logs();
  if (sessions_.empty()) throw Error(explain_no_session().message);
  for (const Note& note : unused_overrides()) throw Error(note.message);
}

std::string ProgramRecording::output_hash() const { return hash_files(std::array{folder() / "output"}); }

Note ProgramRecording::explain_no_session() const {
  if (!log_)
    return {NoteCode::kNoSession,
            "The temporary folder of the recording was removed while the program ran. TMPDIR chooses another "
            "place."};
  const ProgramLog& log = *log_;
  return {NoteCode::kNoSession,
          std::string("No session of ONNX Runtime was seen. ") +
              (log.old_runtimes > 0 ? "The program loaded a release before 1.16, which ortprof leaves alone."
               : log.runtimes > 0
                   ? "The program loaded ONNX Runtime, but created no session with it."
                   : "If the program has one, it may link ONNX Runtime statically, as Rust's ort does by "
                     "default. Or a process lost LD_PRELOAD "
                     "or " +
                         std::string(kFolderVariable) +
                         " from its environment, as under sudo or env -i. Or the work was done in a "
                         "container, or by a server that ran already.")};
}

bool ProgramRecording::is_chosen(const LoggedSession& logged) const {
  return logged.facts.contains("chosen") ||
         (logged.session.name == options_.only_session && override_flags(options_).empty());
}

std::vector<Note> ProgramRecording::unused_overrides() const {
  std::vector<Note> notes;
  std::vector<std::string> names;
  for (const LoggedSession& logged : sessions_) names.push_back(logged.session.name);
  const auto check = [&](const char* flag, const std::string& word, const auto& was_used) {
    if (sessions_.empty() || std::ranges::any_of(sessions_, was_used)) return;
    const std::string cause =
        std::ranges::count(names, word) == 0 ? "no session has that model. " + suggest(word, names)
        : contains(word, "#")                ? "a session gets its number only afterwards, so name its model."
                                             : "--session leaves that one out.";
    notes.push_back({NoteCode::kOptionsUnused, fmt::format("{} {} changed nothing: {}", flag, word, cause)});
  };
  if (!options_.only_session.empty())
    check("--session", options_.only_session, [&](const LoggedSession& logged) { return is_chosen(logged); });
  const Facts orders = orders_for(options_);
  for (const auto& [old, replacement] : below(orders, "replace:"))
    check("--replace", old,
          [&](const LoggedSession& logged) { return value_of(logged.facts, "replaced") == old; });
  for (const LoggedSession& logged : sessions_) {
    if (orders.contains("set:threads") && orders.contains("session") && is_chosen(logged) &&
        logged.session.shares_pool)
      notes.push_back(
          {NoteCode::kOptionsUnused,
           fmt::format(
               "--threads changed nothing in {}, which shares the program's one pool. Leave out --session.",
               logged.session.name)});
  }
  return notes;
}

Profile ProgramRecording::profile(bool with_nodes) const {
  ProfileMerger merger;
  std::vector<Note> notes = unused_overrides();
  for (size_t at = 0; const LoggedSession& logged : sessions_) {
    const auto is_costlier = [&](const LoggedSession& other) {
      return other.tally.run_us > logged.tally.run_us;
    };
    const bool is_minor = std::cmp_greater_equal(std::ranges::count_if(sessions_, is_costlier), kMostReplays);
    if (with_nodes && is_minor)
      add_note(notes, {NoteCode::kNoNodeTimes,
                       fmt::format("Nodes were timed only in the {} costliest sessions.", kMostReplays)});
    std::optional<Profile> own;
    try {
      const Step step("Replaying " + logged.session.name, at, sessions_.size());
      const bool is_wanted = is_chosen(logged) || !override_flags(options_).empty();
      if (with_nodes && is_wanted && !is_minor && !logged.runs.empty())
        own = profile_with_nodes(logged, options_);
    } catch (const Interrupted&) {
      notes.push_back({NoteCode::kInterrupted,
                       "The replay was interrupted, so some sessions have no times for their nodes."});
      with_nodes = false;
    }
    if (!own) own = profile_without_nodes(logged);
    own->sources.front().joins_previous = at++ > 0;
    own->files_read = {logged.session.model};
    if (logged.runs.size() < logged.tally.runs / 100 * 99) {
      add_note(notes, {NoteCode::kRunsThinned,
                       "Counts and totals cover all runs. The percentiles and the count of shapes come from "
                       "an even sample of them."});
    }
    merger.add_session(std::move(*own), logged.session.name);
  }
  Profile whole = sessions_.empty() ? Profile() : std::move(merger).finish().profile;
  if (sessions_.empty()) notes.push_back(explain_no_session());
  whole.notes.insert(whole.notes.begin(), notes.begin(), notes.end());
  whole.overrides = override_flags(options_);
  if (outcome_)
    whole.program = account_for(options_.command, *outcome_, log_.value_or(ProgramLog()), sessions_);
  return whole;
}

KeptWorkload ProgramRecording::workload(std::vector<Note>* notes) const {
  KeptWorkload workload;
  std::string reason = sessions_.empty() ? "none was seen" : "none ran";
  for (const LoggedSession& logged : sessions_) {
    if (logged.runs.empty()) continue;
    if (logged.obstacle.empty()) workload.sessions.push_back(logged.kept);
    reason = fmt::format("in {}, {}", logged.session.name, logged.obstacle);
    if (!logged.obstacle.empty() && notes != nullptr)
      notes->push_back({NoteCode::kNotKept, fmt::format("A session was not kept: {}.", reason)});
  }
  if (workload.sessions.empty()) fail("no session of the program can be replayed: {}.", reason);
  return workload;
}

}  // namespace ortprof
