#include "ortprof/measure/paired_sampling.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/stopwatch.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/base/watcher.hpp"
#include "ortprof/measure/node_errors.hpp"
#include "ortprof/measure/node_runner.hpp"
#include "ortprof/profile/merge.hpp"
#include "ortprof/profile/provider.hpp"
#include "ortprof/stats/summary.hpp"

namespace ortprof {
namespace {

constexpr double kWarmupSeconds = 0.03;
constexpr uint32_t kRoundsPerNodeBlock = 3;

/// The names that ORT generates differ from one session of a model to the next.
void keep_first_names(Profile& profile, std::vector<Node>& first) {
  if (first.empty()) first = profile.nodes;
  const auto alike = [](const Node& a, const Node& b) {
    return a.op == b.op && a.origin.source_nodes == b.origin.source_nodes;
  };
  if (!std::ranges::equal(profile.nodes, first, alike)) return;
  for (size_t id = 0; id < first.size(); ++id)
    std::tie(profile.nodes[id].name, profile.nodes[id].index) = std::tie(first[id].name, first[id].index);
}

class PairRunner {
 public:
  PairRunner(Subject a, Subject b, const PairingPlan& plan)
      : subjects_{std::move(a), std::move(b)},
        plan_(plan),
        have_same_inputs_(subjects_[0].inputs == subjects_[1].inputs &&
                          subjects_[0].options.prompt == subjects_[1].options.prompt) {
    if (plan.with_accuracy && (subjects_[0].generation || subjects_[0].workload))
      fail<UsageError>("--accuracy is for one model. {}",
                       subjects_[0].workload
                           ? "Pick it with --session."
                           : "Name each side's decoder file, and give real inputs with --input.");
    if (plan.with_accuracy && !have_same_inputs_)
      fail<UsageError>("--accuracy needs the same inputs on both sides.");
    for (size_t side = 0; Subject& subject : subjects_) {
      subject.probed_folder = probed_graphs_.path() / std::to_string(side++);
      if (!plan.with_nodes || subject.workload) subject.options.method = Instrument::kNone;
    }
  }

  PairedRuns run() {
    const Stopwatch clock;
    for (uint32_t pair = 0; pair < pairs_; ++pair) {
      if (pair >= 3 && plan_.deadline_seconds &&
          clock.seconds() * (pair + 1) / pair > *plan_.deadline_seconds)
        break;
      const Step step("Comparing", pair, pairs_);
      Processes processes;
      pair == 0 ? start_first(processes) : start(processes);
      time(processes, pair);
      if (pair == 0 && plan_.may_shorten) shorten_if_clear();
    }
    for (const size_t side : {0, 1}) result_.profiles[side] = std::move(mergers_[side]).finish().profile;
    if (plan_.with_accuracy) compare_tensors();
    return std::move(result_);
  }

 private:
  struct Processes {
    std::array<std::optional<LatencyRunner>, 2> latency;
    std::array<std::optional<NodeRunner>, 2> nodes;
  };

  /// The count of pairs is fixed here, once, so the interval needs no allowance for repeated looks.
  void shorten_if_clear() {
    constexpr double kClear = 1.4, kSecondsForAPair = 0.08;
    constexpr uint32_t kFewestPairs = 5;
    const double ratio = result_.values[1].front() / result_.values[0].front();
    if (pairs_ < kFewestPairs || std::max(ratio, 1 / ratio) < kClear) return;
    const Quota brief = pace_.quota_for(kSecondsForAPair * kFewestPairs, rotation_);
    if (pace_.seconds_of(brief) >= pace_.seconds_of(quota_) / pairs_ * kFewestPairs ||
        pace_.seconds_per_request > kSecondsForAPair)
      return;
    std::tie(pairs_, quota_) = std::pair(kFewestPairs, brief);
  }

  void start_nodes(Processes& processes, size_t side) {
    processes.nodes[side].emplace(processes.latency[side]->record(), subjects_[side].options.method,
                                  node_rotation_);
  }

  void start(Processes& processes) {
    for (const size_t side : scheduler_.shuffled(2)) {
      processes.latency[side].emplace(subjects_[side], kWarmupSeconds);
      start_nodes(processes, side);
    }
  }

  /// Side A goes first, and chooses the inputs of both, unless they were given different ones on purpose.
  void start_first(Processes& processes) {
    const Stopwatch starting;
    for (const size_t side : {0, 1}) {
      if (side == 1 && have_same_inputs_) subjects_[1].inputs_to_copy = subjects_[0].inputs_to_copy;
      const LatencyRecord& record = processes.latency[side].emplace(subjects_[side], kWarmupSeconds).record();
      std::tie(subjects_[side].inputs_to_copy, subjects_[side].model_hash) =
          std::tie(record.subject.inputs_to_copy, record.subject.model_hash);
      has_real_inputs_ = record.loaded.has_real_inputs;
      if (side == 1 && record.pace.samples != pace_.samples)
        fail("the sides take turns on their samples, so they need as many. A has {}, and B has {}.",
             pace_.samples, record.pace.samples);
      pace_ = {std::max(pace_.seconds_per_request, record.pace.seconds_per_request), record.pace.samples,
               record.pace.needs_whole_passes};
    }
    if (agree_on_lengths(processes)) return start_first(processes);
    plan_runs();
    for (const size_t side : {0, 1}) start_nodes(processes, side);
    pairs_ = count_process_pairs(quota_, pace_, starting.seconds());
    if (!std::ranges::all_of(processes.latency,
                             [](const auto& side) { return side->record().loaded.restarts_cheaply; })) {
      pairs_ = 1;
      notes_.push_back(
          {NoteCode::kOneProcess,
           "A fresh process would compile the graph again, so each side ran in only one. The interval "
           "misses the luck of one compile or process, so a verdict needs a larger change."});
    }
    const auto is_free = [](const Subject& subject) { return !subject.options.method; };
    if (processes.nodes[0]->instrument() != processes.nodes[1]->instrument() &&
        std::ranges::all_of(subjects_, is_free)) {
      // Node times compare only within one instrument.
      notes_.push_back(
          {NoteCode::kProbesUnavailable,
           "Probes are not valid on one side, so ONNX Runtime's profiler timed the nodes of both."});
      for (const size_t side : {0, 1}) {
        subjects_[side].options.method = Instrument::kOrt;
        start_nodes(processes, side);
      }
    }
    for (const size_t side : {0, 1}) subjects_[side].options.method = processes.nodes[side]->instrument();
    share_node_samples(processes);
  }

  /// Each language model shrinks the default lengths to its own limit. Returns whether they had to be
  /// changed.
  bool agree_on_lengths(const Processes& processes) {
    const auto& a = processes.latency[0]->record().profile.generation;
    const auto& b = processes.latency[1]->record().profile.generation;
    if (!a || !b || a->is_as_long_as(*b)) return false;
    auto& [of_a, of_b] = subjects_;
    if (a->prompt_tokens != b->prompt_tokens && have_same_inputs_ && of_a.options.prompt == 0) {
      of_a.options.prompt = of_b.options.prompt =
          static_cast<int>(std::min(a->prompt_tokens, b->prompt_tokens));
      return true;
    }
    if (a->token_ids.size() != b->token_ids.size() && of_a.options.generate == 0 &&
        of_b.options.generate == 0) {
      of_a.options.generate = of_b.options.generate =
          static_cast<int>(std::min(a->token_ids.size(), b->token_ids.size()));
      return true;
    }
    notes_.push_back({NoteCode::kDifferentInputs,
                      "The sides were given texts of different lengths, so they do not do the same work."});
    return false;
  }

  /// A large graph has room for the shapes of fewer samples, and both sides must time their nodes on the same
  /// ones.
  void share_node_samples(Processes& processes) {
    const auto times_nodes = [&](size_t side) {
      return processes.nodes[side]->instrument() != Instrument::kNone;
    };
    if (!times_nodes(0) || !times_nodes(1)) return;
    const auto count = [&](size_t side) { return processes.nodes[side]->ready().rotation.in_turn; };
    node_rotation_.in_turn = std::min(count(0), count(1));
    for (const size_t side : {0, 1}) {
      if (count(side) != node_rotation_.in_turn) start_nodes(processes, side);
    }
    if (node_rotation_.in_turn >= rotation_.in_turn) return;
    notes_.push_back(
        {NoteCode::kSamplesLeftOut,
         fmt::format("The nodes' times are of {} of {}, spread evenly over them. Raise --time for more.",
                     node_rotation_.in_turn, count_of(node_rotation_.samples, "sample"))});
  }

  void plan_runs() {
    rotation_ = plan_.runs ? pace_.rotation_within(0, *plan_.runs)
                           : pace_.rotation_within(plan_.seconds, plan_.fewest_runs);
    quota_ = plan_.runs ? Quota{*plan_.runs} : pace_.quota_for(plan_.seconds, rotation_);
    while (!plan_.runs && quota_.runs < plan_.fewest_runs) quota_.runs += rotation_.in_turn;
    // Each process must learn the shapes of the samples on which it times nodes, so those are few.
    node_rotation_ = pace_.rotation_within(pace_.seconds_of(quota_) / kRoundsPerNodeBlock / pairs_, 4);
    if (rotation_.in_turn == rotation_.samples) return;
    notes_.push_back(
        {NoteCode::kSamplesLeftOut,
         fmt::format("Only {} of {} were timed, spread evenly over them. Raise --runs or --time.",
                     rotation_.in_turn, count_of(rotation_.samples, "sample"))});
  }

  void compare_outputs(LatencyRunner& a, LatencyRunner& b) {
    constexpr double kMostSeconds = 30;
    const Rotation rotation = pace_.rotation_within(kMostSeconds, rotation_.in_turn);
    if (!have_same_inputs_) {
      notes_.push_back({NoteCode::kDifferentInputs,
                        "The sides were given different inputs, so their outputs are not compared."});
    } else if (a.record().loaded.is_random) {
      notes_.push_back({NoteCode::kOutputsUnchecked,
                        "The model has random operators, so the sides' outputs are not compared."});
    } else {
      result_.outputs = b.compare_outputs_with(a, rotation);
      if (rotation.in_turn == rotation.samples) return;
      notes_.push_back(
          {NoteCode::kSamplesLeftOut, fmt::format("Outputs were compared on {} of {}.", rotation.in_turn,
                                                  count_of(rotation.samples, "sample"))});
    }
  }

  void compare_tensors() {
    constexpr double kMostSeconds = 60;
    std::vector<Note> notes;
    if (!has_real_inputs_)
      notes.push_back(
          {NoteCode::kAccuracyLimited,
           "The inputs are made up, and say little about accuracy. Give real samples with --input."});
    const Rotation few = pace_.rotation_within(0.1);
    const Rotation first{few.samples, std::min(few.in_turn, 4U)};
    const auto start = [&](size_t side) {
      if (compiles_graph(subjects_[side].options.session))
        add_note(notes, {NoteCode::kAccuracyLimited,
                         "A provider that compiles shows no inner tensor, so for their errors it compiled "
                         "each node alone, without its fusions."});
      return TappedModel(subjects_[side], first, first.in_turn);
    };
    TappedModel a = start(0), b = start(1);
    result_.accuracy = compare_nodes(a, b, pace_.rotation_within(kMostSeconds / 6, 2), kMostSeconds, notes);
    for (Profile& profile : result_.profiles) std::ranges::copy(notes, std::back_inserter(profile.notes));
  }

  /// Nodes get a third of the time, and whole passes over their samples.
  std::optional<Heat> node_heat(Processes& processes, const Quota& of_latency) const {
    Heat heat{.every = kRoundsPerNodeBlock};
    uint32_t room = UINT32_MAX;
    for (std::optional<NodeRunner>& runner : processes.nodes) {
      if (runner->instrument() == Instrument::kNone) continue;
      heat.contestants.push_back(&*runner);
      heat.rotation = runner->ready().rotation;
      room = std::min(room, std::max(runner->ready().max_runs / pairs_ / heat.rotation.in_turn, 1U) *
                                heat.rotation.in_turn);
    }
    if (heat.contestants.empty()) return std::nullopt;
    heat.quota = pace_.quota_for(pace_.seconds_of(of_latency) / kRoundsPerNodeBlock, heat.rotation);
    if (pace_.samples == 1 && !of_latency.seconds)
      heat.quota = {(of_latency.runs + kRoundsPerNodeBlock - 1) / kRoundsPerNodeBlock};
    heat.quota.runs = std::min(heat.quota.runs, room);
    return heat;
  }

  void time(Processes& processes, uint32_t pair) {
    std::array<std::vector<double>, 2> logs;
    std::vector<Heat> heats{{.contestants = {&*processes.latency[0], &*processes.latency[1]},
                             .quota = quota_.part(pair, pairs_),
                             .rotation = rotation_,
                             .next_turn = next_turn_,
                             .on_block = [&](size_t side, const Block& block) {
                               logs[side].push_back(std::log(plan_.metric(block)));
                             }}};
    uint32_t rounds = count_rounds(heats.front().quota, pace_, plan_.block_seconds,
                                   pairs_ == 1               ? 10
                                   : subjects_[0].generation ? 1
                                                             : 2,
                                   1000);
    if (Quota& quota = heats.front().quota; pace_.needs_whole_passes && !quota.seconds) {
      const uint32_t passes = std::max(quota.runs / rotation_.in_turn, 1U);
      rounds = std::min(rounds, passes);
      quota.runs = passes / rounds * rounds * rotation_.in_turn;
    }
    std::optional<Heat> nodes = node_heat(processes, heats.front().quota);
    const auto is_profiled = [](const auto& side) { return side->record().loaded.is_profiled; };
    if (nodes && std::ranges::any_of(processes.latency, is_profiled)) {
      scheduler_.take_turns({&*nodes, 1}, rounds);
    } else if (nodes) {
      heats.push_back(std::move(*nodes));
    }
    for (std::optional<LatencyRunner>& side : processes.latency) side->end_profiling();
    scheduler_.take_turns(heats, rounds);
    next_turn_ = heats.front().next_turn;
    if (pair == 0 && plan_.compares_outputs) compare_outputs(*processes.latency[0], *processes.latency[1]);
    for (const size_t side : {0, 1}) {
      const std::span<const double> own = logs[side];
      const size_t stretches = pairs_ > 1 ? 1 : std::min<size_t>(own.size(), 10);
      for (size_t at = 0; at < stretches; ++at)
        result_.values[side].push_back(
            std::exp(mean(own.subspan(at * own.size() / stretches, own.size() / stretches))));
      LatencyRecord latency = std::move(*processes.latency[side]).finish();
      // Only the first process compiled from cold.
      if (pair > 0 && latency.loaded.is_compiled) latency.profile.sources.front().startup = {};
      Profile profile = processes.nodes[side]->join_with(std::move(latency));
      std::ranges::copy(notes_, std::back_inserter(profile.notes));
      keep_first_names(profile, first_nodes_[side]);
      mergers_[side].add({std::move(profile)});
    }
  }

  ScratchFolder probed_graphs_;
  std::array<Subject, 2> subjects_;
  const PairingPlan& plan_;
  const bool have_same_inputs_;
  bool has_real_inputs_ = false;
  Scheduler scheduler_;
  Pace pace_;  ///< of the slower side
  Rotation rotation_, node_rotation_;
  Quota quota_;
  uint32_t pairs_ = 5;
  uint64_t next_turn_ = 0;
  std::vector<Note> notes_;
  std::array<std::vector<Node>, 2> first_nodes_;
  std::array<ProfileMerger, 2> mergers_;
  PairedRuns result_;
};

}  // namespace

PairedRuns run_in_pairs(Subject a, Subject b, const PairingPlan& plan) {
  return PairRunner(std::move(a), std::move(b), plan).run();
}

}  // namespace ortprof
