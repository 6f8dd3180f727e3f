#include "ortprof/experiment/optimize/test_bench.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/stopwatch.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/experiment/race.hpp"

namespace ortprof {
namespace {

constexpr double kWarmupSeconds = 0.03;

Path destination_of(const OptimizeOptions& options) {
  return options.destination.empty() ? "fast.onnx" : options.destination;
}

}  // namespace

TestBench::TestBench(const Subject& given, const OptimizeOptions& options)
    : options_(options), rewriter_(given.runtime.library, options.python) {
  Subject plain = given;
  plain.options.method = Instrument::kNone;
  const LatencyRecord& record = original_.emplace(plain, kWarmupSeconds).record();
  std::tie(subject, profile, seconds_per_run, is_random_) =
      std::tie(record.subject, record.profile, record.seconds_per_run, record.loaded.is_random);
  against_lossy = !options.max_error ? "Only rewrites that keep the outputs were tried. To allow int8 and "
                                       "the like, give real samples and a limit, such as --max-error 5%."
                  : is_random_ ? "The model has random operators, so its error cannot be measured, and no "
                                 "lower precision was tried."
                  : !record.loaded.has_real_inputs ? "Made-up inputs say little about accuracy, so no lower "
                                                     "precision was tried. Give real samples with --input."
                  : record.pace.samples < 2 ? "One sample cannot both choose a precision and check it, so "
                                              "none was tried. Give a folder of samples with --input."
                                            : "";
  for (const std::string& file : record.loaded.model_files) model_bytes += std::filesystem::file_size(file);
  held_out_samples = record.pace.samples;
  if (record.pace.samples > 1) split_samples();
}

void TestBench::split_samples() {
  // Each candidate runs on all, and so does the original.
  constexpr uint32_t kFewest = 4, kMost = 512, kMostForCalibration = 32;
  const Pace pace{original_->record().pace.seconds_per_request, original_->record().pace.samples};
  Rotation used = pace.rotation_within(options_.budget_seconds / 60, kFewest);
  used.in_turn = std::min(used.in_turn, kMost);
  // Neighbours go to different halves, so both have the same mix, however the samples are sorted.
  for (const uint32_t first : {0, 1}) {
    for (uint32_t turn = first; turn < used.in_turn; turn += 2) order_.push_back(used.sample_at(turn));
  }
  held_out_samples = used.in_turn / 2;
  search_samples = used.in_turn - held_out_samples;
  if (used.in_turn < used.samples)
    profile.notes.push_back(
        {NoteCode::kSamplesLeftOut,
         fmt::format("Only {} of {} were used, spread evenly over them. Raise --budget for more.",
                     used.in_turn, count_of(used.samples, "sample"))});
  samples_ = original_->worker().choose_samples(
      order_, against_lossy.empty() ? std::min(search_samples, kMostForCalibration) : 0, copies_.path());
  std::tie(subject.inputs, subject.inputs_to_copy, subject.kept) =
      std::tuple(InputRequest(), samples_.input_plans, std::nullopt);
  original_.emplace(subject, kWarmupSeconds);
}

Subject TestBench::subject_for(const Path& model) const {
  Subject other = subject;
  std::tie(other.options.model, other.model_hash, other.compiled_graphs) =
      std::tuple(model, model.string(), std::make_shared<ScratchFolder>());
  return other;
}

double TestBench::measure_error(LatencyRunner& rival, uint32_t first, uint32_t end, bool by_metric) {
  if (by_metric) {
    double sum = 0;
    for (uint32_t sample = first; sample < end; ++sample) {
      const double error =
          options_.metric(original_->worker().read_outputs(sample), rival.worker().read_outputs(sample));
      if (!(error >= 0 && std::isfinite(error)))
        fail<UsageError>("the metric gave {}, and must give an error of 0 or more.", error);
      sum += error;
    }
    return sum / (end - first);
  }
  const std::vector<OutputDifference> outputs = rival.compare_outputs_with(*original_, {end, end}, first);
  for (const OutputDifference& output : outputs) {
    if (!output.mismatch.empty()) fail("{}: {}", output.name, output.mismatch);
  }
  return largest_error(outputs).value_or(0);
}

void TestBench::measure(Attempt& attempt) {
  Candidate& candidate = attempt.candidate;
  if (is_random_ && attempt.recipe.rewrites != std::vector{Rewrite::kWeightsOutOfInputs})
    fail("the model has random operators, so its outputs cannot be checked.");
  attempt.model = rewriter_.rewrite(attempt.recipe,
                                    {subject.options.model, destination_of(options_), attempt.survey,
                                     read_copied_samples(samples_), subject.options.session.op_libraries});
  candidate.bytes = attempt.model.bytes;
  LatencyRunner rival(subject_for(attempt.model.file), kWarmupSeconds);
  const bool by_metric = options_.metric && against_lossy.empty();
  if (search_samples > 0 && !is_random_)
    candidate.search_error = measure_error(rival, 0, search_samples, by_metric);
  if (!is_random_)
    candidate.error = measure_error(rival, search_samples, search_samples + held_out_samples, by_metric);
  candidate.speedup = race(rival, *original_, {.seconds = std::min(options_.budget_seconds / 150, 2.0)}).gain;

  const double limit = against_lossy.empty() ? options_.max_error.value_or(0)
                                             : std::min(options_.max_error.value_or(1), kOutputTolerance);
  candidate.status = !is_real_gain(attempt.speedup(), candidate.speedup->interval.low)
                         ? CandidateStatus::kNoGain
                     : candidate.worst_error() > limit ? CandidateStatus::kTooInexact
                                                       : CandidateStatus::kAllowed;
}

Attempt& TestBench::attempt(const Recipe& recipe, const ModelSurvey& survey) {
  if (const auto known = std::ranges::find(attempts, recipe, &Attempt::recipe); known != attempts.end())
    return *known;
  const Stopwatch clock;
  Attempt attempt{recipe, survey, {describe(recipe, survey)}};
  try {
    measure(attempt);
  } catch (const UsageError&) {
    throw;
  } catch (const MissingTool& missing) {
    missing_tools[missing.package] = missing.what();
    attempt.candidate.recipe.clear();
  } catch (const Error& error) {
    attempt.candidate.detail =
        replace_all(without_quoted_inputs(error.what()),
                    attempt.model.file.empty() ? "\n" : attempt.model.file.string(), "the candidate");
  }
  attempt.seconds = clock.seconds();
  return attempts.emplace_back(std::move(attempt));
}

void TestBench::drop_losers() {
  constexpr ptrdiff_t kKept = 3;
  for (Attempt& own : attempts) {
    const auto is_ahead = [&](const Attempt& other) {
      return other.is_allowed() && other.speedup() > own.speedup();
    };
    if (!own.is_allowed() || std::ranges::count_if(attempts, is_ahead) >= kKept) own.model = {};
  }
}

Script TestBench::script_for(const Attempt& attempt) const {
  return write_script(
      attempt.recipe,
      {options_.is_model_in_memory ? Path() : subject.options.model, destination_of(options_), attempt.survey,
       read_users_samples(samples_, order_), subject.options.session.op_libraries});
}

}  // namespace ortprof
