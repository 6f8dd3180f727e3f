#include "ortprof/api/ortprof.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/files.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/experiment/verify.hpp"
#include "ortprof/import/read_trace.hpp"
#include "ortprof/measure/measure.hpp"
#include "ortprof/measure/paired_sampling.hpp"
#include "ortprof/measure/sweep_points.hpp"
#include "ortprof/profile/recorded_inputs.hpp"
#include "ortprof/profile/run_roles.hpp"
#include "ortprof/profile/session_settings.hpp"
#include "ortprof/profile/slice.hpp"
#include "ortprof/program/orders.hpp"
#include "ortprof/program/program_pairs.hpp"
#include "ortprof/program/program_recording.hpp"

namespace ortprof {
namespace {

std::shared_ptr<const Profile> share(Profile profile) {
  return std::make_shared<const Profile>(std::move(profile));
}

/// Each point of a sweep would repeat the trials, so there they are made only on request.
Report run_subject(const Subject& subject, const View& view, bool is_in_sweep = false) {
  Measured measured = measure(subject);
  Report report = make_report(share(std::move(measured.profile)), view);
  if (is_in_sweep && !subject.options.verify) return report;
  if (std::vector<RemedyTrial> trials = try_remedies(report, measured.subject); !trials.empty())
    add_trials(report, std::move(trials));
  return report;
}

PairingPlan plan_for(const RunOptions& a, const RunOptions& b, double usual_seconds) {
  if (a.runs == 0U || b.runs == 0U) fail<UsageError>("diff needs runs. Leave out --runs 0.");
  if (a.runs != b.runs || a.seconds != b.seconds)
    fail<UsageError>("the sides take turns, so give --runs or --time for both, outside --a and --b.");
  return {.seconds = a.seconds.value_or(usual_seconds), .runs = a.runs, .may_shorten = !a.seconds && !a.runs};
}

/// The rows of sides that have several sessions are those sessions.
void check_keys_of_workload(const View& view) {
  if (!view.by.empty() && view.by != std::vector{Key::kSession})
    fail<UsageError>(
        "--by: programs and workloads are compared by session. For the nodes of one, diff a kept workload "
        "with --session.");
}

bool is_measurement(const Profile& profile) { return profile.latency_instrument() == Instrument::kNone; }

Comparison diff_programs(RunOptions a, RunOptions b, const DiffOptions& options) {
  constexpr double kDefaultSeconds = 5;
  check_keys_of_workload(options.view);
  if (a.command != b.command) fail<UsageError>("both sides run one program, with the same arguments.");
  if (!options.session.empty()) a.only_session = b.only_session = options.session;
  PairedRuns runs = run_program_in_pairs(a, b, plan_for(a, b, kDefaultSeconds));
  return compare({Recording{std::move(runs.profiles[0])}, Recording{std::move(runs.profiles[1])}},
                 options.view, options.threshold, {true, std::move(runs.outputs), options.labels});
}

/// Anything but a model is left to the trace reader, which names what is wrong with it.
bool is_model(const Path& path) {
  if (is_kept_workload(path) || is_model_folder(path)) return true;
  if (is_one_of(lowercase(path.extension().string()), {".onnx", ".ort"})) return true;
  std::error_code unreachable;
  return std::filesystem::is_regular_file(path, unreachable) && MappedFile(path).bytes().starts_with('\x08');
}

/// Measures a model in the way that the recorded side was measured.
Profile measure_like(RunOptions side, const Profile& recorded) {
  if (const std::optional<Generation>& generation = recorded.generation) {
    InputRequest inputs = single_input_request(side);
    if (side.prompt == 0 && !inputs.has_data() && inputs.values.empty())
      side.prompt = static_cast<int>(generation->prompt_tokens);
    if (side.generate == 0) side.generate = static_cast<int>(generation->token_ids.size());
    return measure(Subject::from(side, std::move(inputs))).profile;
  }
  if (recorded.sessions.size() > 1)
    fail("{} holds {} sessions, and a model is one. Pick it with --session.", recorded.name(),
         recorded.sessions.size());
  if (!side.method && recorded.node_instrument() == Instrument::kOrt) side.method = Instrument::kOrt;
  const int pool_threads = recorded.sessions.front().pool_threads;
  // A saved measurement shows its settings beside the verdict. A trace does not, so it must not differ in
  // them.
  if (!is_measurement(recorded) && side.session.threads == 0 && pool_threads <= usable_cores())
    side.session.threads = pool_threads;
  InputRequest inputs = single_input_request(side);
  inputs.recorded = recorded_inputs(recorded);
  return measure(Subject::from(side, std::move(inputs))).profile;
}

/// Those that only say how to run a model.
std::vector<std::string> flags_for_running(const RunOptions& options) {
  std::vector<std::string> flags;
  if (const std::vector<std::string> words = to_flags(options.session); !words.empty())
    flags.push_back(join_for_shell(words));
  const RunOptions usual;
  for (const auto& [flag, is_given] :
       {std::pair("--dim", !options.dims.empty()),
        {"--shape", !options.shapes.empty()},
        {"--input", !options.inputs.empty() || !options.samples.files().empty()},
        {"--value", !options.values.empty()},
        {"--prompt", options.prompt > 0},
        {"--generate", options.generate > 0},
        {"--seed", options.seed != usual.seed},
        {"--runs", options.runs.has_value()},
        {"--time", options.seconds.has_value()},
        {"--method", options.method != usual.method},
        {"--concurrency", options.traffic.concurrency != usual.traffic.concurrency},
        {"--rate", options.traffic.rate != usual.traffic.rate},
        {"--io-binding", options.traffic.io_binding}}) {
    if (is_given) flags.emplace_back(flag);
  }
  return flags;
}

/// `live` is the other side, if that is a model. What both sides were told is then for that one.
void apply_to_recording(Profile& recorded, const RunOptions& own, const RunOptions* live, bool other_is_trace,
                        const std::optional<RunRange>& run_range) {
  const bool is_for_the_other =
      is_measurement(recorded) && (live != nullptr ? own.warmup == live->warmup : other_is_trace);
  select_runs(recorded, {is_for_the_other ? std::nullopt : own.warmup,
                         is_measurement(recorded) && other_is_trace ? std::nullopt : run_range});
  std::vector<std::string> unused = flags_for_running(own);
  for (const std::string& flag : live != nullptr ? flags_for_running(*live) : std::vector<std::string>())
    std::erase(unused, flag);
  if (unused.empty()) return;
  recorded.notes.push_back(
      {NoteCode::kOptionsUnused,
       fmt::format("A recorded side is not run again, so this had no effect on it: {}.", list_of(unused))});
}

PairedRuns measure_both(RunOptions a, RunOptions b, const DiffOptions& options) {
  PairingPlan plan = plan_for(a, b, PairingPlan().seconds);
  plan.with_accuracy = options.accuracy;
  if (!options.session.empty()) a.only_session = b.only_session = options.session;
  Subject first = Subject::from(a, single_input_request(a));
  Subject second = Subject::from(b, single_input_request(b), first.generation.has_value());
  if (second.generation && !first.generation) first = Subject::from(a, single_input_request(a), true);
  if (first.generation.has_value() != second.generation.has_value())
    fail<UsageError>("only one side generates text, so they do not do the same work.");
  // Only genai's exports choose their threads, which would make them differ from the other side's.
  if (int &of_a = first.options.session.threads, &of_b = second.options.session.threads;
      first.generation && !a.restated.contains(Setting::kThreads) &&
      !b.restated.contains(Setting::kThreads) && a.session.threads + b.session.threads == 0)
    of_a = of_b = std::max(of_a, of_b);
  const auto count_sessions = [](const Subject& side) {
    return side.workload ? side.workload->sessions.size() : 1;
  };
  if (count_sessions(first) != count_sessions(second))
    fail("A has {} and B has {}, so they do not do the same work. Pick one with --session.",
         count_of(count_sessions(first), "session"), count_sessions(second));
  if (first.workload) check_keys_of_workload(options.view);
  // Both sides must run the same samples, so a model, or another workload, gets A's.
  if (first.kept && !second.kept) std::tie(second.kept, second.inputs) = std::tie(first.kept, first.inputs);
  if ((first.workload || (second.kept && is_kept_workload(b.model))) && a.model != b.model)
    fail<UsageError>(
        "each kept workload has samples of its own, so give one, and change side B with --b \"OPTIONS\".");
  // A size that one side fixes is the size that both are given.
  if (a.model == b.model && (a.session.fixed_dims.empty() || b.session.fixed_dims.empty())) {
    const auto& fixed = a.session.fixed_dims.empty() ? b.session.fixed_dims : a.session.fixed_dims;
    for (Subject* side : {&first, &second}) side->inputs.dims.insert(fixed.begin(), fixed.end());
  }
  return run_in_pairs(std::move(first), std::move(second), plan);
}

}  // namespace

std::string_view version() { return ORTPROF_VERSION; }

Report run(const RunOptions& options, const View& view) {
  return run_subject(Subject::from(options, single_input_request(options)), view);
}

Sweep sweep(const RunOptions& options, const View& view) {
  if (!options.save_trace.empty() || !options.save_optimized.empty() || options.runs == 0U) {
    fail<UsageError>(
        "--save-trace, --save-optimized and --runs 0 do not work in a sweep. Give each option one value.");
  }
  Sweep result;
  std::vector<SweepPoint> points = sweep_points(options);
  if (points.size() == 1)
    points.front().coordinates = {
        {"threads", std::to_string(points.front().options.session.threads), 1, true}};
  for (SweepPoint& point : points) {
    const std::string label = label_of(point.coordinates);
    const Step step("Measuring " + label, result.points.size() + result.failures.size(), points.size());
    if (is_kept_workload(options.model) && Subject::from(point.options, {}).workload)
      fail<UsageError>("a sweep is of one session. Pick it with --session.");
    try {
      result.points.push_back(
          {label, run_subject(Subject::from(point.options, std::move(point.request)), view, true),
           point.coordinates});
    } catch (const UsageError&) {
      throw;
    } catch (const Error& error) {
      result.failures.push_back({label, error.what()});
    }
  }
  if (result.points.empty()) throw Error(result.failures.front().message);
  return result;
}

Report record(const RunOptions& options, const View& view) {
  if (options.command.empty()) fail<UsageError>("name a program, as in ortprof record -- python app.py.");
  if (!options.keep.empty()) check_place_to_keep(options.keep);
  const bool with_nodes = options.method != Instrument::kNone;
  ProgramRecording recording(options, with_nodes             ? Depth::kSamplesOrTraces
                                      : options.keep.empty() ? Depth::kTimes
                                                             : Depth::kSamples);
  recording.run_in_foreground();
  // The program has run, so nothing from here on may cost its report.
  std::vector<Note> notes;
  try {
    if (!options.keep.empty())
      std::ranges::move(keep_workload(recording.workload(&notes), options.keep), std::back_inserter(notes));
  } catch (const std::runtime_error& error) {
    notes = {
        {NoteCode::kNotKept, fmt::format("Nothing was kept in {}: {}", options.keep.string(), error.what())}};
  }
  Profile profile = recording.profile(with_nodes);
  std::ranges::move(notes, std::back_inserter(profile.notes));
  Report report = make_report(share(std::move(profile)), view);
  if (std::ranges::none_of(report.parts, [](const Report& part) { return part.live.has_value(); }))
    return report;
  try {
    constexpr double kPassSeconds = 0.5;
    add_trials(report, try_remedies(report, Subject::of_workload({.timeout_seconds = options.timeout_seconds},
                                                                 recording.workload(), kPassSeconds)));
  } catch (const std::exception& error) {
    report.notes.push_back(
        {NoteCode::kInterrupted, "The remedies were not measured: " + without_quoted_inputs(error.what())});
  }
  return report;
}

Report report(Recording recording, const ReportOptions& options) {
  Profile& profile = recording.profile;
  if (!options.session.empty()) profile = select_session(std::move(profile), options.session);
  select_runs(profile, options.runs);
  if (!options.model.empty()) attach_model(profile, options.model);
  View view = options.view;
  if (view.title.empty()) view.title = recording.side_b ? recording.pairing.labels[0] : recording.title;
  if (recording.side_b)
    profile.notes.push_back({NoteCode::kSavedDiff,
                             "This file holds a diff, and this is its side A. To see both sides, give the "
                             "file to ortprof diff."});
  return make_report(share(std::move(profile)), view, std::move(recording.trials));
}

Report report(const std::vector<Path>& traces, const ReportOptions& options) {
  return report(read_recordings(traces), options);
}

Comparison diff(const RunOptions& a, const RunOptions& b, const DiffOptions& options) {
  const std::array sides{&a, &b};
  const auto& [given_a, given_b] = options.profiles;
  const std::array live{!given_a && is_model(a.model), !given_b && is_model(b.model)};
  if (!(options.threshold >= 0 && options.threshold < 1))
    fail<UsageError>("--threshold: give a share below 100%.");
  if (options.accuracy && !(live[0] && live[1]))
    fail<UsageError>(
        "--accuracy runs both sides, so each must be a model or a kept workload. A program's is made by "
        "record --keep.");
  if (!a.command.empty() || !b.command.empty()) return diff_programs(a, b, options);
  if (live[0] && live[1] && options.run_range)
    fail<UsageError>(
        "--run picks runs of a trace, and both sides are models. For a count of runs, use --runs.");
  std::array<Recording, 2> recordings;
  Pairing pairing;
  View view = options.view;
  if (live[0] && live[1]) {
    PairedRuns runs = measure_both(a, b, options);
    recordings = {Recording{std::move(runs.profiles[0])}, Recording{std::move(runs.profiles[1])}};
    pairing = {true, std::move(runs.outputs), {}, std::move(runs.accuracy)};
  }
  if (!live[0]) recordings[0] = given_a ? Recording{*given_a} : read_recordings({&a.model, 1});
  if (std::optional<Profile>& side_b = recordings[0].side_b; side_b && !given_b && a.model == b.model) {
    recordings[1] = {std::move(*side_b)};
    recordings[1].profile.saved_as = recordings[0].profile.saved_as;
    pairing = recordings[0].pairing;
    if (std::string title = std::exchange(recordings[0].title, ""); view.title.empty())
      view.title = std::move(title);
  } else if (!live[1]) {
    recordings[1] = given_b ? Recording{*given_b} : read_recordings({&b.model, 1});
  }
  const bool has_a_choice =
      std::ranges::any_of(recordings, [](const Recording& side) { return side.profile.sessions.size() > 1; });
  for (const size_t side : {0, 1}) {
    const size_t other = 1 - side;
    if (!options.labels[side].empty()) pairing.labels[side] = options.labels[side];
    if (live[side]) continue;
    Profile& profile = recordings[side].profile;
    if (!options.session.empty() && (profile.sessions.size() > 1 || !has_a_choice))
      profile = select_session(std::move(profile), options.session);
    apply_to_recording(profile, *sides[side], live[other] ? sides[other] : nullptr,
                       !live[other] && !is_measurement(recordings[other].profile), options.run_range);
  }
  if (live[0] != live[1]) {
    const size_t side = live[0] ? 0 : 1;
    recordings[side] = {measure_like(*sides[side], recordings[1 - side].profile)};
  }
  return compare(std::move(recordings), view, options.threshold, std::move(pairing));
}

}  // namespace ortprof
