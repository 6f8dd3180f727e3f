#include "ortprof/measure/node_errors.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/interner.hpp"
#include "ortprof/base/stopwatch.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/base/watcher.hpp"
#include "ortprof/stats/summary.hpp"

namespace ortprof {
namespace {

/// Stands for a node by the name that the user's model has for it.
std::string source_name(const Node& node) {
  const std::vector<std::string>& sources = node.origin.source_nodes;
  const auto named = std::ranges::find_if(sources, [&](const std::string& source) {
    return node.name == source || node.name.starts_with(source + "/");
  });
  return named != sources.end() ? *named : sources.empty() ? node.name : sources.front();
}

std::vector<std::string> source_nodes_of(const Profile& profile, const std::vector<uint32_t>& nodes) {
  std::vector<std::string> names;
  for (const uint32_t node : nodes) {
    for (const std::string& source : profile.nodes[node].origin.source_nodes) {
      if (std::ranges::count(names, source) == 0) names.push_back(source);
    }
  }
  return names;
}

std::vector<std::string> tensors_of(const std::vector<SameWork>& matches) {
  std::vector<std::string> tensors;
  std::ranges::transform(matches, std::back_inserter(tensors), &SameWork::tensor);
  return tensors;
}

/// A node that makes NaN from A's inputs comes first, and one that only passes it on ranks by its own error.
double badness(const NodeError& node) {
  return node.is_own_mismatch ? HUGE_VAL : node.own_error.value_or(-1);
}

NodeError describe(const SameWork& match, const std::array<const Profile*, 2>& sides,
                   const TapFindings& found) {
  NodeError row{.tensor = match.tensor};
  for (const size_t side : {0, 1}) {
    const Profile& profile = *sides[side];
    const Node& main =
        profile.nodes[match.nodes[side].empty() ? match.last[side] : main_node(profile, match.nodes[side])];
    if (side == 0) row.node = source_name(main);
    row.ops[side] = main.op;
    row.source_nodes[side] = source_nodes_of(profile, match.nodes[side]);
  }
  if (const auto whole = found.errors.find(match.tensor); whole != found.errors.end())
    std::tie(row.error, row.mismatch) = std::tie(whole->second.error, whole->second.mismatch);
  if (const auto own = found.own_errors.find(match.tensor); own != found.own_errors.end()) {
    std::tie(row.own_error, row.is_own_mismatch) =
        std::pair(own->second.error, !own->second.mismatch.empty());
    if (row.is_own_mismatch) row.mismatch = own->second.mismatch;
  }
  return row;
}

/// Models mask with infinities, so one that the other side has too is no fault.
std::optional<NonFiniteNode> first_non_finite(uint32_t side, const Profile& profile,
                                              const std::array<TapFindings, 2>& found,
                                              const std::vector<std::string>& shared) {
  const std::vector<TapFindings::NonFinite>& theirs = found[1 - side].non_finite;
  for (const auto& [tensor, sample, node, is_nan] : found[side].non_finite) {
    const bool is_on_both = std::ranges::count(shared, tensor) > 0
                                ? std::ranges::count(theirs, tensor, &TapFindings::NonFinite::tensor) > 0
                                : !theirs.empty();
    if (is_nan || !is_on_both)
      return {{side, source_name(profile.nodes[node]), profile.nodes[node].op, sample, is_nan}};
  }
  return std::nullopt;
}

std::vector<double> median_times(const Profile& profile) {
  std::vector<std::vector<double>> of_node(profile.nodes.size(), std::vector<double>(profile.runs.size()));
  for (const Call& call : profile.calls) of_node[call.node][call.run] += call.self_us;
  std::vector<double> times_us;
  std::ranges::transform(of_node, std::back_inserter(times_us), median);
  return times_us;
}

}  // namespace

TappedModel::TappedModel(const Subject& subject, const Rotation& rotation, uint32_t runs)
    : worker(subject.worker_options()), traced(worker.start_taps(subject.job(), rotation, runs)) {}

Accuracy compare_nodes(TappedModel& a, TappedModel& b, const Rotation& rotation, double seconds,
                       std::vector<Note>& notes) {
  const std::vector<SameWork> matches = match_by_tensor(a.traced, b.traced);
  const std::vector<std::string> tensors = tensors_of(matches);
  Accuracy accuracy;
  for (const Stopwatch clock; accuracy.samples < rotation.in_turn && clock.seconds() < seconds;
       ++accuracy.samples) {
    const Step step("Comparing tensors", accuracy.samples, rotation.in_turn);
    const uint32_t sample = rotation.sample_at(accuracy.samples);
    b.worker.run_taps(
        {TapJob::kCompare, sample, tensors, a.worker.run_taps({TapJob::kSave, sample, tensors})});
  }
  const std::array found{a.worker.finish_taps(), b.worker.finish_taps()};

  // A node with several outputs gets one row, for the worst of them.
  HashMap<uint32_t, size_t> row_of;
  for (const SameWork& match : matches) {
    if (!found[1].errors.contains(match.tensor)) continue;
    NodeError row = describe(match, {&a.traced, &b.traced}, found[1]);
    const auto [place, is_new] = row_of.try_emplace(match.last[0], accuracy.nodes.size());
    if (is_new) {
      accuracy.nodes.push_back(std::move(row));
      continue;
    }
    NodeError& known = accuracy.nodes[place->second];
    std::ranges::copy(row.source_nodes[1], std::back_inserter(known.source_nodes[1]));
    std::tie(row.node, row.ops, row.source_nodes) = std::tie(known.node, known.ops, known.source_nodes);
    if (badness(row) > badness(known)) known = std::move(row);
  }
  std::ranges::stable_sort(accuracy.nodes, std::greater(), badness);
  for (const uint32_t side : {0, 1}) {
    if (std::optional<NonFiniteNode> first =
            first_non_finite(side, side == 0 ? a.traced : b.traced, found, tensors))
      accuracy.non_finite.push_back(std::move(*first));
  }

  if (accuracy.samples < rotation.samples)
    notes.push_back(
        {NoteCode::kSamplesLeftOut, fmt::format("The nodes' errors are over {} of {}.", accuracy.samples,
                                                count_of(rotation.samples, "sample"))});
  if (accuracy.nodes.size() * 10 < std::min(a.traced.nodes.size(), b.traced.nodes.size()))
    notes.push_back(
        {NoteCode::kAccuracyLimited,
         "Few tensors have the same name in both models, so each row of errors stands for many nodes."});
  if (!found[1].failure.empty())
    notes.push_back({NoteCode::kAccuracyLimited,
                     "B stopped partway when it was given A's tensors, so its later nodes have no own error. "
                     "The models may use one name for different tensors."});
  return accuracy;
}

std::vector<NodeTrade> weigh_nodes(TappedModel& a, TappedModel& b, const Rotation& rotation, double seconds) {
  constexpr double kNegligible = 1e-4;
  const std::vector<SameWork> matches = match_by_tensor(a.traced, b.traced);
  const std::vector<std::string> tensors = tensors_of(matches);
  const Stopwatch clock;
  std::map<std::string, OutputDifference> own_errors;
  std::vector<std::string> inexact;
  for (uint32_t turn = 0;
       turn < rotation.in_turn && clock.seconds() * (turn + 1) <= seconds * std::max(turn, 1U); ++turn) {
    const uint32_t sample = rotation.sample_at(turn);
    const Stopwatch saving;
    const SavedTensors of_a = a.worker.run_taps({TapJob::kSave, sample, tensors});
    const double run_seconds = saving.seconds();
    const SavedTensors of_b = b.worker.run_taps({TapJob::kCompareAndSave, sample, tensors, of_a});
    if (turn == 0) {
      own_errors = b.worker.finish_taps().own_errors;
      for (const auto& [tensor, own] : own_errors) {
        if (!own.agrees_within(kNegligible)) inexact.push_back(tensor);
      }
      // A run that saves nothing takes about half as long.
      if (static_cast<double>(inexact.size()) * run_seconds / 2 > 2 * seconds) break;
    }
    a.worker.run_taps({TapJob::kWeigh, sample, inexact, of_b});
  }
  const std::map<std::string, double> effects = a.worker.finish_taps().effects;

  const std::array times_us{median_times(a.traced), median_times(b.traced)};
  std::vector<NodeTrade> trades;
  for (const SameWork& match : matches) {
    NodeTrade& trade = trades.emplace_back(
        source_nodes_of(a.traced, match.nodes[0].empty() ? std::vector{match.last[0]} : match.nodes[0]));
    const double own = own_errors.contains(match.tensor) ? own_errors.at(match.tensor).error.value_or(1) : 0;
    // On a few samples, a model that gives labels may show no effect at all.
    trade.effect = effects.contains(match.tensor) ? std::max(effects.at(match.tensor), own / 100)
                   : effects.empty()              ? own
                                                  : 0;
    for (const size_t side : {0, 1}) {
      for (const uint32_t node : match.nodes[side]) trade.time_us[side] += times_us[side][node];
    }
  }
  return trades;
}

}  // namespace ortprof
