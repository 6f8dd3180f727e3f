#include "ortprof/analysis/diff/changed_rows.hpp"

#include <algorithm>
#include <numeric>

#include "ortprof/analysis/diff/node_matching.hpp"
#include "ortprof/base/interner.hpp"

namespace ortprof {
namespace {

/// A row's time in each sample of each side.
using RowSamples = std::array<std::vector<double>, 2>;

class RowCollector {
 public:
  RowCollector(const Comparison& comparison, const std::array<Samples, 2>& samples)
      : comparison_(comparison), samples_(samples) {
    if (view().has(Key::kNode))
      matches_ = match_nodes(*comparison.sides[0].profile, *comparison.sides[1].profile);
    for (const size_t side : {0, 1}) {
      const Profile& profile = *comparison.sides[side].profile;
      rows_of_calls_.clear();
      last_rows_.assign(profile.nodes.size(), {kNone, kNone});
      if (comparison.on_device) {
        for (const DeviceCall& call : profile.device_calls)
          add(side, call, view().has(Key::kKernel) ? call.kernel : kNone, call.device_us);
      } else {
        for (const Call& call : profile.calls) add(side, call, kNone, call.self_us);
      }
    }
  }

  std::vector<ChangedRow> rows;
  std::vector<RowSamples> sums;
  std::vector<std::array<bool, 2>> present;

 private:
  const View& view() const { return comparison_.view; }

  uint32_t find_row(size_t side, uint32_t node, uint32_t shapes, uint32_t kernel) {
    const Profile& profile = *comparison_.sides[side].profile;
    const bool by_match = view().has(Key::kNode) && node != kNone;
    std::vector<std::string> keys;
    std::string identity = by_match ? std::to_string(matches_[side][node]) : "";
    for (const Key key : view().by) {
      keys.push_back(key_of(profile, key, view().depth, node, shapes, kernel));
      if (!by_match || key == Key::kKernel) identity.append(1, '\0').append(keys.back());
    }
    const uint32_t id = identities_(identity);
    if (id == rows.size()) {
      rows.push_back({.keys = keys});
      sums.push_back({std::vector<double>(samples_[0].runs_in_sample.size()),
                      std::vector<double>(samples_[1].runs_in_sample.size())});
      present.emplace_back();
    }
    ChangedRow& row = rows[id];
    if (by_match && side == 1 && row.nodes[1].empty() && row.nodes[0].size() > 1)
      row.keys = std::move(keys);  // a fusion goes by its result
    if (node != kNone && members_.emplace(id, side, node).second) row.nodes[side].push_back(node);
    present[id][side] = true;
    return id;
  }

  void add(size_t side, const auto& call, uint32_t kernel, double us) {
    const uint32_t sample = samples_[side].sample_of_run[call.run];
    if (sample == kNone) return;
    const uint32_t shapes = view().has(Key::kShape) ? call.shapes : 0;
    std::pair<uint32_t, uint32_t> unused{kNone, kNone};
    auto& [last_shapes, row] = call.node != kNone && kernel == kNone ? last_rows_[call.node] : unused;
    if (row == kNone || last_shapes != shapes) {
      const auto [entry, is_new] = rows_of_calls_.try_emplace({call.node, shapes, kernel});
      if (is_new) entry->second = find_row(side, call.node, call.shapes, kernel);
      last_shapes = shapes;
      row = entry->second;
    }
    sums[row][side][sample] += us;
  }

  const Comparison& comparison_;
  const std::array<Samples, 2>& samples_;
  std::array<std::vector<uint32_t>, 2> matches_;
  Interner<std::string> identities_;
  HashSet<std::tuple<uint32_t, size_t, uint32_t>> members_;
  HashMap<std::tuple<uint32_t, uint32_t, uint32_t>, uint32_t> rows_of_calls_;
  std::vector<std::pair<uint32_t, uint32_t>> last_rows_;  ///< for each node, its last shapes and their row
};

std::optional<Interval> interval_around(double centre, Estimate estimate) {
  estimate.value = centre;
  return estimate.known() ? std::optional(estimate.interval()) : std::nullopt;
}

/// Turns sums into times per run, and returns the side's figure. For recorded sides that is the mean
/// that their own reports give.
double settle(std::vector<double>& sums, const Samples& samples, bool is_live) {
  const double total = std::accumulate(sums.begin(), sums.end(), 0.0);
  const double runs = std::accumulate(samples.runs_in_sample.begin(), samples.runs_in_sample.end(), 0.0);
  std::ranges::transform(sums, samples.runs_in_sample, sums.begin(), std::divides());
  return is_live ? estimate_trimmed_mean(sums).value : runs > 0 ? total / runs : 0;
}

}  // namespace

std::vector<ChangedRow> compare_rows(const Comparison& comparison, const std::array<Samples, 2>& samples,
                                     bool testable) {
  RowCollector collected(comparison, samples);
  const bool paired = were_paired(*comparison.sides[0].profile, *comparison.sides[1].profile) &&
                      samples[0].runs_in_sample.size() == samples[1].runs_in_sample.size();
  std::vector<ChangedRow*> tested;
  std::vector<double> p_values;
  for (size_t id = 0; ChangedRow& row : collected.rows) {
    auto& [a, b] = collected.sums[id];
    const auto [in_a, in_b] = collected.present[id++];
    row.a_us = settle(a, samples[0], paired);
    row.b_us = settle(b, samples[1], paired);
    row.a_interval = interval_around(row.a_us, estimate_trimmed_mean(a));
    row.b_interval = interval_around(row.b_us, estimate_trimmed_mean(b));
    row.status = !in_a ? "added" : !in_b ? "removed" : "same";
    Estimate change = trimmed_difference(a, b, paired);
    if (!testable || !change.known()) continue;
    row.change_interval = interval_around(row.b_us - row.a_us, change);
    if (!in_a || !in_b) continue;
    // ORT's profiler counts whole microseconds, and a probe's clock tens of nanoseconds.
    const double resolution_us = comparison.sides[0].profile->measurement &&
                                         comparison.sides[0].profile->measurement->method == "probe"
                                     ? 0.05
                                     : 0.5;
    const bool agree = change.value * (row.b_us - row.a_us) > 0;
    change.value =
        agree
            ? std::max(0.0, std::abs(change.value) - std::max(comparison.threshold * row.a_us, resolution_us))
            : 0;
    tested.push_back(&row);
    p_values.push_back(change.p_value());
  }
  for (size_t test = 0; const double p_value : adjust_for_many_tests(p_values)) {
    ChangedRow& row = *tested[test++];
    row.p_value = p_value;
    if (p_value < 0.05) row.status = row.b_us < row.a_us ? "faster" : "slower";
  }
  std::ranges::stable_sort(collected.rows, std::greater(),
                           [](const ChangedRow& row) { return std::abs(row.b_us - row.a_us); });
  if (comparison.view.sort == SortOrder::kName)
    std::ranges::stable_sort(collected.rows, {}, &ChangedRow::keys);
  return std::move(collected.rows);
}

}  // namespace ortprof
