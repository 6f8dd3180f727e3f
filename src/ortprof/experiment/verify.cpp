#include "ortprof/experiment/verify.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

#include "ortprof/analysis/diff/comparison.hpp"
#include "ortprof/analysis/diff/ratio.hpp"
#include "ortprof/analysis/findings/rules.hpp"
#include "ortprof/base/stopwatch.hpp"
#include "ortprof/base/watcher.hpp"
#include "ortprof/experiment/optimize/rewriter.hpp"
#include "ortprof/experiment/tune/goal.hpp"
#include "ortprof/measure/latency_runner.hpp"
#include "ortprof/measure/paired_sampling.hpp"
#include "ortprof/profile/session_settings.hpp"

namespace ortprof {
namespace {

void set_gain(RemedyTrial& trial, const std::array<std::vector<double>, 2>& before_and_after) {
  const Ratio gain = ratio_of(before_and_after[1], before_and_after[0], true);
  std::tie(trial.speedup, trial.low, trial.high) =
      std::tuple(gain.value, gain.interval.low, gain.has_interval() ? gain.interval.high : 1e9);
}

std::optional<Rewrite> rewrite_for(FindingCode code) {
  if (code == FindingCode::kWeightsAsInputs) return Rewrite::kWeightsOutOfInputs;
  if (code == FindingCode::kNbitsLevel) return Rewrite::kInt8Arithmetic;
  if (code == FindingCode::kZipmap) return Rewrite::kDropZipMap;
  return code == FindingCode::kUnfusedAttention ? std::optional(Rewrite::kFuseTransformer) : std::nullopt;
}

/// How far an item's outputs alone are from its row in a batch. It is 1 if an output has no such row.
double item_error(const Feeds& in_batch, int64_t batch, int64_t row, const Feeds& alone) {
  double worst = 0;
  for (const auto& [name, tensors] : in_batch) {
    if (tensors.size() != 1 || alone.at(name).size() != 1) continue;
    const Tensor &all = tensors.front(), &own = alone.at(name).front();
    if (all.dims == own.dims && all.bytes == own.bytes) continue;
    if (all.dims.empty() || all.dims[0] != batch || own.dims.size() != all.dims.size()) return 1;
    const size_t row_bytes = all.bytes.size() / static_cast<size_t>(batch);
    const bool is_trimmed = own.dims.size() > 1 && own.dims[1] < all.dims[1];
    if (all.type != "float" || own.bytes.size() > row_bytes ||
        !std::ranges::equal(all.dims | std::views::drop(1 + is_trimmed),
                            own.dims | std::views::drop(1 + is_trimmed)))
      continue;
    const auto error_from = [&](size_t offset) {
      const auto* expected =
          reinterpret_cast<const float*>(all.bytes.data() + static_cast<size_t>(row) * row_bytes + offset);
      double difference = 0, size = 1e-30;
      for (const float found :
           std::span(reinterpret_cast<const float*>(own.bytes.data()), own.bytes.size() / sizeof(float))) {
        difference += std::pow(found - *expected, 2);
        size += std::pow(*expected++, 2);
      }
      return std::sqrt(difference / size);
    };
    // The padding was on one side or the other.
    worst = std::max(worst, std::min(error_from(0), error_from(row_bytes - own.bytes.size())));
  }
  return worst;
}

/// Tries remedies on one session.
class Verifier {
 public:
  Verifier(const Report& report, Subject subject)
      : report_(report),
        subject_(std::move(subject)),
        is_brief_(!subject_.options.verify),
        run_seconds_(report.latency_us.median / 1e6) {
    subject_.options.method = Instrument::kNone;
    subject_.options.warmup.reset();
  }

  void try_finding(const Finding& finding) {
    const FindingCode code = finding.code;
    if (finding.settings) {
      try_settings(code, *finding.settings);
      for (const SessionSettings& other : is_brief_ ? std::vector<SessionSettings>() : finding.alternatives)
        try_settings(code, other);
    } else if (code == FindingCode::kPadding || code == FindingCode::kCostlyBatch) {
      attempt(code, [&](RemedyTrial& trial) {
        regroup(code == FindingCode::kPadding ? Regrouping::kByLength : Regrouping::kOneByOne, trial);
      });
    } else if (const std::optional<Rewrite> rewrite = rewrite_for(code); rewrite && !subject_.generation) {
      attempt(code, [&](RemedyTrial& trial) { try_rewrite(*rewrite, trial); });
    } else if (code == FindingCode::kSlowStart && finding.flags.starts_with("--save-optimized")) {
      attempt(code, [&](RemedyTrial& trial) { start_optimised(trial); });
    }
  }

  /// Whether three fresh pairs of processes take about a second.
  bool is_quick() const {
    constexpr double kProcessSeconds = 0.05;
    const double start_seconds =
        (report_.startup.load_us.value_or(0) + report_.startup.init_us.value_or(0)) / 1e6;
    return 6 * (kProcessSeconds + start_seconds) + 40 * run_seconds_ < 0.8 && !subject_.generation &&
           subject_.options.traffic.rate == 0;
  }

  std::vector<RemedyTrial> trials;

 private:
  void attempt(FindingCode code, const auto& measure) {
    const Step step("Trying a remedy", 0, 1);
    RemedyTrial trial{.code = code, .is_brief = is_brief_};
    try {
      measure(trial);
    } catch (const Error& error) {
      // That ortprof cannot form the other batches says nothing of the remedy.
      if (code == FindingCode::kPadding || code == FindingCode::kCostlyBatch) return;
      trial.failure = subject_.kept ? without_quoted_inputs(error.what()) : error.what();
    }
    trials.push_back(std::move(trial));
  }

  void compare_with(const Subject& remedied, RemedyTrial& trial) const {
    PairingPlan plan = is_brief_ ? PairingPlan{.seconds = 0.1, .deadline_seconds = 0.7}
                                 : PairingPlan{.seconds = trial.code == FindingCode::kMemoryHeld ? 0.5 : 1.5,
                                               .deadline_seconds = 10};
    plan.with_nodes = false;
    plan.compares_outputs = trial.code != FindingCode::kZipmap;
    // With one thread, the gain is in the cores that it leaves free.
    if (trial.code == FindingCode::kThreadsDoNotHelp) plan.metric = objective_of(Goal::kCpu).metric;
    const PairedRuns runs = run_in_pairs(subject_, remedied, plan);
    set_gain(trial, runs.values);
    const ProcessMemory before = typical_memory(runs.profiles[0]), after = typical_memory(runs.profiles[1]);
    std::tie(trial.held_before, trial.peak_before, trial.held_bytes, trial.peak_bytes) =
        std::tie(before.held_bytes, before.peak_bytes, after.held_bytes, after.peak_bytes);
    if (outputs_agree(runs.outputs, kOutputTolerance)) return;
    // Between float and integer kernels, a small error is what the remedy is known to cost.
    const bool may_differ = trial.code == FindingCode::kNbitsLevel || trial.code == FindingCode::kUnfusedQdq;
    trial.error = largest_error(runs.outputs);
    if (!may_differ || !trial.error) trial.failure = "the outputs changed";
  }

  void try_settings(FindingCode code, const SessionSettings& settings) {
    attempt(code, [&](RemedyTrial& trial) {
      Subject remedied = subject_;
      remedied.options.session = settings;
      trial.flags = join_for_shell(to_flags(settings, subject_.options.session));
      compare_with(remedied, trial);
    });
  }

  Subject with_model(const Path& model) const {
    Subject other = subject_;
    std::tie(other.options.model, other.model_hash) = std::pair(model, model.string());
    return other;
  }

  void try_rewrite(Rewrite rewrite, RemedyTrial& trial) const {
    const Path& model = subject_.options.model;
    const RewrittenModel rewritten =
        Rewriter(subject_.runtime.library, {})
            .rewrite({{rewrite}}, {model, "model.onnx", WorkerProcess({}).survey(model)});
    compare_with(with_model(rewritten.file), trial);
  }

  /// The gain is that of the start.
  void start_optimised(RemedyTrial& trial) const {
    WorkerProcess saver(subject_.worker_options());
    std::array sides{subject_, with_model(saver.save_optimized(subject_.job(), "model.onnx"))};
    sides[1].options.session.opt_level = OptLevel::kNone;
    std::array<std::vector<double>, 2> starts_us;
    for (size_t turn = 0; turn < 6; ++turn) {
      Subject& side = sides[turn % 2];
      side.options.runs = 0;
      const Startup startup = WorkerProcess(side.worker_options()).load(side.job()).source.startup;
      starts_us[turn % 2].push_back(startup.load_us.value_or(0) + startup.init_us.value_or(0));
    }
    set_gain(trial, starts_us);
  }

  /// The same items in other batches. The gain is that of a whole pass over them.
  void regroup(Regrouping how, RemedyTrial& trial) const {
    const ScratchFolder folder;
    Subject before = subject_;
    before.options.warmup = 1;
    LatencyRunner original(before, 0);
    const Pace pace{run_seconds_, original.record().pace.samples};
    std::array rotations{pace.rotation_within(is_brief_ ? 0.05 : 1.5), Rotation()};
    constexpr uint32_t kMostSamples = 64;
    rotations[0].in_turn = std::min(rotations[0].in_turn, kMostSamples);
    Subject after = before;
    std::tie(after.inputs, after.inputs_to_copy, after.kept) = std::tuple(InputRequest(), "", std::nullopt);
    for (const std::string& sample : original.worker().regroup_samples(rotations[0], how, folder.path()))
      after.inputs.files.push_back({"", sample});
    LatencyRunner regrouped(after, 0);
    const uint32_t batches = regrouped.record().pace.samples - 2;
    rotations[1].samples = rotations[1].in_turn = batches;

    const auto time_pass = [&](size_t side) {
      const uint32_t runs = rotations[side].in_turn;
      const Block block = (side == 0 ? original : regrouped)
                              .run({.min_runs = runs, .max_runs = runs, .rotation = rotations[side]});
      return std::reduce(block.latency_us.begin(), block.latency_us.end(), 0.0);
    };
    std::array<std::vector<double>, 2> passes_us;
    for (const size_t side : {0, 1}) time_pass(side);
    for (const Stopwatch clock; passes_us[0].size() < 3 || clock.seconds() < (is_brief_ ? 0.3 : 3);) {
      for (const size_t side : {0, 1}) passes_us[side].push_back(time_pass(side));
      if (is_brief_ && passes_us[1].back() > passes_us[0].back()) break;
    }
    set_gain(trial, passes_us);
    if (is_brief_ && !trial.helped()) return;

    // A model that quantises as it runs takes its scales from the whole batch, which costs a small error.
    constexpr double kAnotherAnswer = 0.25;
    const Feeds in_batch = original.worker().read_outputs(rotations[0].sample_at(0));
    const Dims& shape = original.record().loaded.samples[rotations[0].sample_at(0)].shapes.front();
    const int64_t batch = shape.empty() ? 1 : std::max(shape.front(), int64_t{1});
    const double error =
        std::max(item_error(in_batch, batch, 0, regrouped.worker().read_outputs(batches)),
                 item_error(in_batch, batch, batch - 1, regrouped.worker().read_outputs(batches + 1)));
    if (error > kOutputTolerance && !original.record().loaded.is_random) {
      trial.error = error;
      if (error > kAnotherAnswer) trial.failure = "an item's outputs depend on the rest of its batch";
    }
  }

  const Report& report_;
  Subject subject_;
  const bool is_brief_;
  const double run_seconds_;
};

/// Unasked, a suspicion is kept only with a clear gain.
void try_suspicions(const Report& report, const Subject& subject, Verifier& verifier) {
  constexpr double kLongestRunUs = 400'000, kLongestStartUs = 1e6;
  const Evidence evidence(report);
  if (!subject.options.verify &&
      (evidence.run_us > kLongestRunUs || report.startup.init_us.value_or(0) > kLongestStartUs))
    return;
  for (const auto& [suspicion, clear_gain] :
       {std::pair(suspect_denormal_weights(evidence), 1.2), {suspect_costly_batch(evidence), 1.08}}) {
    if (!suspicion) continue;
    verifier.try_finding(*suspicion);
    std::erase_if(verifier.trials, [&](const RemedyTrial& trial) {
      return trial.code == suspicion->code && trial.is_brief &&
             !(trial.helped() && trial.speedup > clear_gain);
    });
  }
}

std::vector<RemedyTrial> try_on_session(const Report& report, const Subject& subject,
                                        double unasked_seconds) {
  Verifier verifier(report, subject);
  if (report.parts.empty()) try_suspicions(report, subject, verifier);
  const Stopwatch clock;
  for (const Finding& finding : subject.options.verify ? find_causes(report, SIZE_MAX) : report.findings) {
    const bool is_wanted =
        subject.options.verify || (finding.settings && finding.code != FindingCode::kThreadsDoNotHelp &&
                                   verifier.is_quick() && clock.seconds() < unasked_seconds);
    if (is_wanted && std::ranges::count(verifier.trials, finding.code, &RemedyTrial::code) == 0)
      verifier.try_finding(finding);
  }
  return std::move(verifier.trials);
}

}  // namespace

std::vector<RemedyTrial> try_remedies(const Report& report, const Subject& subject) {
  if (report.runs.counted == 0) return {};
  if (!subject.workload) return try_on_session(report, subject, 1.5);
  std::vector<RemedyTrial> trials;
  for (const Subject& session : subject.parts()) {
    const auto group = std::ranges::find(report.sessions, session.session_name, &RunGroup::name);
    const auto part = std::ranges::find(report.parts, session.session_name, &Report::part_name);
    if (group == report.sessions.end() || group->share < 0.1 || part == report.parts.end() ||
        part->node_rows.empty())
      continue;
    for (RemedyTrial& trial : try_on_session(*part, session, 0))
      trials.emplace_back(std::move(trial)).session = session.session_name;
  }
  return trials;
}

}  // namespace ortprof
