#include "ortprof/api/ortprof.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/experiment/verify.hpp"
#include "ortprof/import/read_trace.hpp"
#include "ortprof/profile/recorded_inputs.hpp"
#include "ortprof/measure/sweep_points.hpp"
#include "ortprof/measure/measure.hpp"
#include "ortprof/measure/paired_sampling.hpp"

namespace ortprof {
namespace {

std::shared_ptr<const Profile> share(Profile profile) {
  return std::make_shared<const Profile>(std::move(profile));
}

Report run_subject(Subject& subject, const View& view) {
  const auto profile = std::make_shared<Profile>(measure(subject));
  Report first = make_report(profile, view);
  std::vector<RemedyTrial> trials = try_remedies(first, subject);
  if (trials.empty()) return first;
  profile->measurement.value().remedy_trials = std::move(trials);
  return make_report(profile, view);
}

/// Anything but a model is left to the trace reader, which names what is wrong with it.
bool is_model(const Path& path) {
  if (is_one_of(lowercase(path.extension().string()), {".onnx", ".ort"})) return true;
  std::error_code unreachable;
  return std::filesystem::is_regular_file(path, unreachable) && MappedFile(path).bytes().starts_with('\x08');
}

/// Measures a model in the way that the recorded side was measured.
Profile measure_like(RunOptions side, const Profile& recorded) {
  if (side.method == "auto" && (!recorded.measurement || recorded.measurement->method == "ort"))
    side.method = "ort";
  // A saved measurement shows its settings beside the verdict. A trace does not, so it must not differ in
  // them.
  if (!recorded.measurement && side.session.threads == 0 && recorded.pool_threads <= usable_cores())
    side.session.threads = recorded.pool_threads;
  InputRequest inputs = single_input_request(side);
  inputs.recorded = recorded_inputs(recorded);
  Subject subject = Subject::from(side, std::move(inputs));
  return measure(subject);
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
        {"--input", !options.inputs.empty()},
        {"--value", !options.values.empty()},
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
                        const std::string& run_range) {
  const bool is_for_the_other =
      recorded.measurement && (live != nullptr ? own.warmup == live->warmup : other_is_trace);
  select_runs(recorded, {is_for_the_other ? std::nullopt : own.warmup,
                         recorded.measurement && other_is_trace ? "" : run_range});
  std::vector<std::string> unused = flags_for_running(own);
  for (const std::string& flag : live != nullptr ? flags_for_running(*live) : std::vector<std::string>())
    std::erase(unused, flag);
  if (unused.empty()) return;
  recorded.notes.push_back(
      {"options-unused",
       fmt::format("A recorded side is not run again, so this had no effect on it: {}.", list_of(unused))});
}

std::array<Profile, 2> measure_both(const RunOptions& a, const RunOptions& b) {
  if (a.runs == 0U || b.runs == 0U) fail<UsageError>("diff needs runs. Leave out --runs 0.");
  if (a.runs != b.runs || a.seconds != b.seconds)
    fail<UsageError>("the sides take turns, so give --runs or --time for both, outside --a and --b.");
  Subject first = Subject::from(a, single_input_request(a));
  Subject second = Subject::from(b, single_input_request(b));
  // A size that one side fixes is the size that both are given.
  if (a.model == b.model && (a.session.fixed_dims.empty() || b.session.fixed_dims.empty())) {
    const auto& fixed = a.session.fixed_dims.empty() ? b.session.fixed_dims : a.session.fixed_dims;
    for (Subject* side : {&first, &second}) side->inputs.dims.insert(fixed.begin(), fixed.end());
  }
  PairingPlan plan{.runs = a.runs};
  plan.seconds = a.seconds.value_or(plan.seconds);
  return sample_in_pairs(std::move(first), std::move(second), plan).profiles;
}

}  // namespace

std::string_view version() { return ORTPROF_VERSION; }

Report run(const RunOptions& options, const View& view) {
  Subject subject = Subject::from(options, single_input_request(options));
  return run_subject(subject, view);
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
    try {
      Subject subject = Subject::from(point.options, std::move(point.request));
      Report report = run_subject(subject, view);
      result.points.push_back({label, std::move(report), subject.batch, point.coordinates});
    } catch (const UsageError&) {
      throw;
    } catch (const Error& error) {
      result.failures.push_back({label, error.what()});
    }
  }
  if (result.points.empty()) throw Error(result.failures.front().message);
  return result;
}

Report report(Profile profile, const ReportOptions& options) {
  select_runs(profile, options.runs);
  if (!options.model.empty() && profile.measurement)
    fail("{} is a measurement, whose nodes were mapped to its own model when it was made. Leave out --model.",
         profile.name());
  if (!options.model.empty()) attach_model(profile, options.model);
  if (!profile.side_b.empty())
    profile.notes.push_back({"saved-diff",
                             "This file holds a diff, and this is its side A. To see both sides, give the "
                             "file to ortprof diff."});
  profile.side_b.clear();
  return make_report(share(std::move(profile)), options.view);
}

Report report(const std::vector<Path>& traces, const ReportOptions& options) {
  return report(read_traces(traces), options);
}

Comparison diff(const RunOptions& a, const RunOptions& b, const DiffOptions& options) {
  const std::array sides{&a, &b};
  const auto& [given_a, given_b] = options.profiles;
  const std::array live{!given_a && is_model(a.model), !given_b && is_model(b.model)};
  std::array<Profile, 2> profiles;
  if (live[0] && live[1] && !options.run_range.empty())
    fail<UsageError>(
        "--run picks runs of a trace, and both sides are models. For a count of runs, use --runs.");
  if (live[0] && live[1]) profiles = measure_both(a, b);
  if (!live[0]) profiles[0] = given_a ? *given_a : read_traces({&a.model, 1});
  if (given_b) {
    profiles[1] = *given_b;
  } else if (!live[1]) {
    const bool is_saved_diff = a.model == b.model && !profiles[0].side_b.empty();
    profiles[1] = is_saved_diff ? std::move(profiles[0].side_b.front()) : read_traces({&b.model, 1});
  }
  for (const size_t side : {0, 1}) {
    const size_t other = 1 - side;
    if (live[side]) continue;
    apply_to_recording(profiles[side], *sides[side], live[other] ? sides[other] : nullptr,
                       !live[other] && !profiles[other].measurement, options.run_range);
  }
  if (live[0] != live[1]) {
    const size_t side = live[0] ? 0 : 1;
    profiles[side] = measure_like(*sides[side], profiles[1 - side]);
  }
  return compare(share(std::move(profiles[0])), share(std::move(profiles[1])), options.view,
                 options.threshold);
}

}  // namespace ortprof
