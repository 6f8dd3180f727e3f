#include "ortprof/measure/paired_sampling.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include "ortprof/base/stopwatch.hpp"
#include "ortprof/base/watcher.hpp"
#include "ortprof/profile/merge.hpp"

namespace ortprof {
namespace {

constexpr uint32_t kFewestPairs = 5;

constexpr double kWarmupSeconds = 0.03;

class Sampler {
 public:
  Sampler(Subject a, Subject b, const PairingPlan& plan)
      : subjects_{std::move(a), std::move(b)}, plan_(plan) {}

  PairedSamples run() {
    for (uint32_t pair = 0; pair < pairs_; ++pair) {
      const double elapsed = clock_.seconds();
      if (pair >= 3 && plan_.deadline_seconds && elapsed + elapsed / pair > *plan_.deadline_seconds) break;
      sample_pair(pair);
    }
    const uint32_t pairing = random_() | 1U;
    for (const size_t side : {0, 1}) {
      result_.profiles[side] = std::move(mergers_[side]).finish();
      result_.profiles[side].measurement.value().pairing = pairing;
    }
    return std::move(result_);
  }

 private:
  using Pair = std::array<std::optional<Recorder>, 2>;

  std::array<size_t, 2> shuffled_sides() {
    return random_() % 2 == 0 ? std::array<size_t, 2>{0, 1} : std::array<size_t, 2>{1, 0};
  }

  /// More processes tell more than longer ones, as long as starting them is not most of the work.
  void plan_pairs(double seconds_to_start, double seconds_per_run) {
    const double seconds = plan_.runs ? *plan_.runs * seconds_per_run : plan_.seconds;
    const double affordable = std::min(2 * std::max(seconds, 1.0) / seconds_to_start,
                                       plan_.runs ? *plan_.runs : seconds / seconds_per_run / 2);
    pairs_ = static_cast<uint32_t>(
        std::clamp(affordable, 1.0 * kFewestPairs, std::clamp(10 * seconds, 12.0, 200.0)));
    pairs_ = std::min(pairs_, plan_.runs.value_or(UINT32_MAX));
    const double blocks = seconds / pairs_ / std::max(plan_.block_seconds, seconds_per_run);
    rounds_ = static_cast<uint32_t>(std::clamp(blocks, 2.0, 1000.0));
  }

  void start(Pair& recorders, uint32_t pair) {
    const Stopwatch starting;
    // Side A goes first only when it chooses the inputs.
    for (const size_t side : pair == 0 ? std::array<size_t, 2>{0, 1} : shuffled_sides()) {
      Recorder& recorder = recorders[side].emplace(subjects_[side]);
      if (pair == 0) subjects_[side].like = recorder.loaded().recipe;
      // Unless the sides were given different inputs on purpose.
      if (pair == 0 && side == 0 && subjects_[0].inputs == subjects_[1].inputs)
        subjects_[1].like = subjects_[0].like;
      recorder.warm_up(kWarmupSeconds);
      if (plan_.with_nodes) recorder.start_profiler();
    }
    if (pair > 0) return;
    const auto is_auto = [](const Subject& subject) { return subject.options.method == "auto"; };
    if (recorders[0]->profiler_method() != recorders[1]->profiler_method() &&
        std::ranges::all_of(subjects_, is_auto)) {
      // Node times compare only within one method.
      for (Subject& subject : subjects_) subject.options.method = "ort";
      notes_.push_back(
          {"probes-unavailable",
           "Probes are not valid on one side, so ONNX Runtime's profiler timed the nodes of both."});
      return start(recorders, pair);
    }
    if (subjects_[0].inputs != subjects_[1].inputs) {
      notes_.push_back(
          {"different-inputs", "The sides were given different inputs, so their outputs are not compared."});
    } else if (recorders[0]->loaded().is_random) {
      notes_.push_back(
          {"outputs-unchecked", "The model has random operators, so the sides' outputs are not compared."});
    } else {
      differences_ = recorders[1]->plain().compare_outputs(recorders[0]->plain().save_outputs());
    }
    plan_pairs(starting.seconds(),
               std::max(recorders[0]->seconds_per_request(), recorders[1]->seconds_per_request()));
  }

  /// Empty when a count of runs leaves none for this block.
  std::optional<BlockRequest> block(uint32_t pair, uint32_t round) const {
    if (!plan_.runs) return BlockRequest{.seconds = plan_.seconds / pairs_ / rounds_};
    const uint32_t in_pair = *plan_.runs / pairs_ + (pair < *plan_.runs % pairs_ ? 1 : 0);
    const uint32_t count = in_pair / rounds_ + (round < in_pair % rounds_ ? 1 : 0);
    return count == 0 ? std::nullopt : std::optional(BlockRequest{.min_runs = count, .max_runs = count});
  }

  void sample_pair(uint32_t pair) {
    const Step step("Comparing", pair, pairs_);
    Pair recorders;
    start(recorders, pair);
    std::array<double, 2> log_sums{};
    uint32_t blocks = 0;
    for (; const std::optional<BlockRequest> request = blocks < rounds_ ? block(pair, blocks) : std::nullopt;
         ++blocks) {
      for (const size_t side : shuffled_sides())
        log_sums[side] += std::log(plan_.metric(recorders[side]->time(*request)));
      if (blocks % 3 != 0) continue;  // nodes get a third of the time
      for (const size_t side : shuffled_sides())
        recorders[side]->time_nodes(*request, 3.0 / pairs_ / rounds_);
    }
    for (const size_t side : {0, 1}) {
      result_.values[side].push_back(std::exp(log_sums[side] / blocks));
      Profile profile = recorders[side]->finish();
      if (side == 1) profile.measurement.value().output_differences = differences_;
      profile.notes.insert(profile.notes.end(), notes_.begin(), notes_.end());
      keep_first_names(profile, first_nodes_[side]);
      mergers_[side].add(std::move(profile));
    }
  }

  /// The names that ORT generates differ from one session of a model to the next.
  static void keep_first_names(Profile& profile, std::vector<Node>& first) {
    if (first.empty()) first = profile.nodes;
    const auto alike = [](const Node& a, const Node& b) {
      return a.op == b.op && a.origin.source_nodes == b.origin.source_nodes;
    };
    if (!std::ranges::equal(profile.nodes, first, alike)) return;
    for (size_t id = 0; id < first.size(); ++id)
      std::tie(profile.nodes[id].name, profile.nodes[id].index) = std::tie(first[id].name, first[id].index);
  }

  std::array<Subject, 2> subjects_;
  const PairingPlan& plan_;
  Stopwatch clock_;
  std::mt19937 random_{std::random_device()()};
  uint32_t pairs_ = kFewestPairs;
  uint32_t rounds_ = 1;
  std::vector<OutputDifference> differences_;
  std::vector<Note> notes_;
  std::array<std::vector<Node>, 2> first_nodes_;
  std::array<ProfileMerger, 2> mergers_;
  PairedSamples result_;
};

}  // namespace

PairedSamples sample_in_pairs(Subject a, Subject b, const PairingPlan& plan) {
  return Sampler(std::move(a), std::move(b), plan).run();
}

}  // namespace ortprof
