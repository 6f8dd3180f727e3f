#include "ortprof/api/ortprof.hpp"

#include <algorithm>

#include "ortprof/base/text.hpp"
#include "ortprof/experiment/verify.hpp"
#include "ortprof/import/read_trace.hpp"
#include "ortprof/record/input_options.hpp"
#include "ortprof/record/measure.hpp"
#include "ortprof/record/paired_sampling.hpp"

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
  InputRequest inputs = single_input_request(side);
  const bool sizes_are_open = inputs.dims.empty() && inputs.shapes.empty() && inputs.files.empty();
  Subject subject = Subject::from(side, inputs);
  if (recorded.measurement && sizes_are_open && !recorded.measurement->dims.empty()) {
    try {
      Subject alike = subject;
      for (const InputSummary& input : recorded.measurement->inputs)
        alike.inputs.shapes[input.name] = input.shape;
      return measure(alike);
    } catch (const Error&) {
      return measure(subject);  // it takes other inputs, and the comparison says so
    }
  }
  return measure(subject);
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
  for (SweepPoint& point : points) {
    const Step step("Measuring " + point.label, result.points.size(), points.size());
    Subject subject = Subject::from(point.options, std::move(point.request));
    Report report = run_subject(subject, view);
    result.points.push_back({point.label, std::move(report), subject.batch});
  }
  return result;
}

Report report(Profile profile, const ReportOptions& options) {
  select_runs(profile, options.runs);
  if (!options.model.empty() && !profile.measurement) attach_model(profile, options.model);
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
  const std::array live{is_model(a.model), is_model(b.model)};
  std::array<Profile, 2> profiles;
  if (live[0] && live[1]) profiles = measure_both(a, b);
  if (!live[0]) profiles[0] = read_traces({&a.model, 1});
  if (!live[1]) {
    const bool is_saved_diff = a.model == b.model && !profiles[0].side_b.empty();
    profiles[1] = is_saved_diff ? std::move(profiles[0].side_b.front()) : read_traces({&b.model, 1});
  }
  for (const size_t side : {0, 1}) {
    if (!live[side] && (!profiles[side].measurement || !options.run_range.empty()))
      select_runs(profiles[side], {sides[side]->warmup, options.run_range});
  }
  if (live[0] != live[1]) {
    const size_t side = live[0] ? 0 : 1;
    profiles[side] = measure_like(*sides[side], profiles[1 - side]);
  }
  return compare(share(std::move(profiles[0])), share(std::move(profiles[1])), options.view,
                 options.threshold);
}

}  // namespace ortprof
