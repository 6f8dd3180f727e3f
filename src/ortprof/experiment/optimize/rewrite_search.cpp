#include "ortprof/experiment/optimize/rewrite_search.hpp"

#include <algorithm>
#include <cmath>

#include "ortprof/base/stopwatch.hpp"
#include "ortprof/experiment/optimize/precision_choice.hpp"
#include "ortprof/profile/provider.hpp"

namespace ortprof {
namespace {

class RewriteSearch {
 public:
  RewriteSearch(TestBench& bench, double limit, double seconds)
      : bench_(bench),
        limit_(limit),
        seconds_(seconds),
        base_model_{.file = bench.subject.options.model},
        survey_(WorkerProcess({}).survey(base_model_.file)) {}

  void run() {
    const bool may_lose = bench_.against_lossy.empty();
    if (bench_.profile.sessions.front().weights_as_inputs > 0) build_on(Rewrite::kWeightsOutOfInputs);
    if (may_lose && bench_.profile.sessions.front().float_nbits_products > 0)
      build_on(Rewrite::kInt8Arithmetic);
    // These seldom gain on a CPU, so a lower precision goes first where they would take long.
    const bool are_quick = !may_lose || bench_.profile.sources.front().startup.init_us < seconds_ * 1e6 / 100;
    if (are_quick) try_graph_tools();
    if (may_lose) lower_precision();
    if (!are_quick && has_time_for(1)) try_graph_tools();
  }

 private:
  bool lacks_python() const {
    return bench_.missing_tools.contains("onnx") || bench_.missing_tools.contains("onnxruntime");
  }

  /// Whether that many more candidates fit. If not, the user hears of those that `matters` says could have
  /// won.
  bool has_time_for(double candidates, bool matters = true) const {
    const double last = bench_.attempts.empty() ? 0 : bench_.attempts.back().seconds;
    const bool fits = clock_.seconds() + candidates * last < seconds_;
    bench_.ran_out_of_time |= !fits && matters;
    return fits && !lacks_python();
  }

  void try_graph_tools() {
    if (survey_.has_softmax) build_on(Rewrite::kFuseTransformer);
    if (!lacks_python()) build_on(Rewrite::kSlim);
    bench_.missing_tools.erase("onnxslim");
  }

  /// Later recipes start from a rewrite that clearly gains.
  void build_on(Rewrite rewrite) {
    constexpr double kClearGain = 1.04;
    Recipe recipe{rewrites_};
    recipe.rewrites.push_back(rewrite);
    const Attempt& tried = bench_.attempt(recipe, survey_);
    if (tried.is_allowed() && tried.speedup() > kClearGain * base_speedup_) {
      std::tie(rewrites_, base_model_, base_speedup_) =
          std::tuple(recipe.rewrites, tried.model, tried.speedup());
      const bool is_large = survey_.is_large;
      survey_ = WorkerProcess({}).survey(base_model_.file);
      survey_.is_large = is_large;
    }
    bench_.drop_losers();
  }

  const Attempt* attempt(std::vector<Precision> precisions) {
    return precisions.empty() || lacks_python()
               ? nullptr
               : &bench_.attempt({rewrites_, std::move(precisions)}, survey_);
  }

  /// In the order of what they usually gain.
  std::vector<Precision> likely_precisions() const {
    using enum Precision;
    if (bench_.profile.sessions.front().runtime.providers.front() != kCpuProvider)
      return {kFloat16, kStaticInt8, kWeights4};
    const auto convolutions = std::ranges::count(survey_.layers, "Conv", &Layer::op);
    if (4 * convolutions < std::ssize(survey_.layers)) return {kDynamicInt8, kWeights8, kWeights4};
    return std::ssize(survey_.layers) - convolutions > 2 ? std::vector{kStaticInt8, kDynamicInt8, kWeights8}
                                                         : std::vector{kStaticInt8, kDynamicInt8};
  }

  /// Learns from a model with one precision what each of its layers gains and costs.
  void weigh(Precision precision, const Attempt& whole, PrecisionChoice& choice) {
    const uint32_t runs = bench_.seconds_per_run < 0.05 ? 9 : 3;
    const Rotation samples{bench_.search_samples, std::min(bench_.search_samples, 8U)};
    try {
      if (!tapped_base_) tapped_base_.emplace(bench_.subject_for(base_model_.file), Rotation(), runs);
      TappedModel tapped(bench_.subject_for(whole.model.file), {}, runs);
      choice.add(precision, weigh_nodes(*tapped_base_, tapped, samples, seconds_ / 20),
                 whole.speedup() / base_speedup_, whole.candidate.search_error.value_or(0));
    } catch (const Error& error) {
      tapped_base_.reset();
      add_note(bench_.profile.notes,
               {NoteCode::kAccuracyLimited, "The layers' errors could not be measured for " +
                                                whole.candidate.recipe + ": " +
                                                without_quoted_inputs(error.what())});
    }
  }

  /// Corrects the target by what real candidates show, until one is just within the limit. Returns that
  /// target.
  double approach_limit(const PrecisionChoice& choice) {
    constexpr int kMostSteps = 6;
    constexpr double kAim = 0.96, kNearEnough = 0.92;
    double target = kAim * limit_, low = 0, high = HUGE_VAL;
    for (int step = 0; step < kMostSteps && has_time_for(step == 0 ? 0 : 1); ++step) {
      const Attempt* tried = attempt(choice.within(target));
      bench_.drop_losers();
      if (tried != nullptr && !tried->candidate.search_error) break;
      const double seen = tried != nullptr ? tried->candidate.search_error.value_or(0) : 0;
      const bool is_over = seen > limit_ || (tried != nullptr && tried->candidate.error > limit_);
      if (!is_over && seen > kNearEnough * limit_) break;
      (is_over ? high : low) = target;
      target *= std::clamp(kAim * limit_ / std::max(seen, 1e-30), 0.25, is_over ? 0.93 : 2.0);
      if (target <= low || target >= high) target = std::sqrt(low * high);
    }
    return target;
  }

  void lower_precision() {
    if (survey_.layers.empty())
      bench_.profile.notes.push_back({NoteCode::kNoLossyRewrite,
                                      "The model has no layer with float32 weights, so no precision could be "
                                      "lowered. Start from the float32 model."});
    PrecisionChoice choice(survey_);
    double out_of_reach = 0, within_reach = base_speedup_;
    for (const Precision precision : likely_precisions()) {
      // A mix needs time too.
      if (out_of_reach > 0 &&
          !has_time_for(precision == Precision::kWeights4 ? 12 : 5, precision != Precision::kWeights4))
        break;
      const Attempt* whole = attempt(everywhere(precision, survey_));
      if (whole == nullptr) continue;
      if (whole->is_allowed()) within_reach = std::max(within_reach, whole->speedup());
      if (whole->candidate.status == CandidateStatus::kTooInexact)
        out_of_reach = std::max(out_of_reach, whole->speedup());
      // One that is slower as a whole may still gain in some layers.
      const bool may_help = whole->speedup() > 0.7 * base_speedup_ && whole->candidate.search_error &&
                            !whole->model.file.empty();
      if (may_help && (precision != Precision::kWeights4 || whole->speedup() > within_reach))
        weigh(precision, *whole, choice);
      bench_.drop_losers();
    }
    tapped_base_.reset();
    const double target = approach_limit(choice);
    for (const Precision precision :
         {Precision::kDynamicInt8PerTensor, Precision::kStaticInt8PerTensor, Precision::kStaticInt8}) {
      const bool is_hopeless = precision == Precision::kStaticInt8PerTensor &&
                               likely_precisions().front() != Precision::kStaticInt8;
      if (!is_hopeless && has_time_for(2)) attempt(everywhere(precision, survey_));
      bench_.drop_losers();
    }
    // These show what another limit would buy.
    for (const double factor : {2.0, 0.5, 1.4, 3.0}) {
      if (out_of_reach > 0 && has_time_for(1.5, false)) attempt(choice.within(factor * target));
      bench_.drop_losers();
    }
  }

  TestBench& bench_;
  const double limit_, seconds_;
  const Stopwatch clock_;
  std::vector<Rewrite> rewrites_;
  RewrittenModel base_model_;  ///< with those
  double base_speedup_ = 1;
  ModelSurvey survey_;
  std::optional<TappedModel> tapped_base_;
};

}  // namespace

void search_rewrites(TestBench& bench, std::optional<double> max_error, double seconds) {
  RewriteSearch(bench, max_error.value_or(0), seconds).run();
}

}  // namespace ortprof
