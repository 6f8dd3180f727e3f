#include "ortprof/analysis/diff/changed_rows.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "ortprof/analysis/diff/node_matching.hpp"
#include "ortprof/base/interner.hpp"

namespace ortprof {
namespace {

/// A row's time in one sample.
struct Tally {
  uint32_t sample;
  double sum_us = 0;
  uint32_t last_run = kNone;
  std::vector<float> per_run_us;  ///< only for live sides
};
/// For each side, only the samples that have the row.
using RowTallies = std::array<std::vector<Tally>, 2>;

class RowCollector {
 public:
  RowCollector(const Comparison& comparison, const std::array<Samples, 2>& samples, bool is_live)
      : comparison_(comparison), samples_(samples), is_live_(is_live) {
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
        ExcessCursor excess(comparison.sides[side].slow);
        for (size_t at = 0; const Call& call : profile.calls)
          add(side, call, kNone, call.self_us - excess.at(at++));
      }
    }
  }

  std::vector<ChangedRow> rows;
  std::vector<RowTallies> tallies;

 private:
  const View& view() const { return comparison_.view; }

  uint32_t find_row(size_t side, uint32_t node, uint32_t shapes, uint32_t kernel) {
    const Profile& profile = *comparison_.sides[side].profile;
    const bool by_match = view().has(Key::kNode) && node != kNone;
    std::vector<std::string> keys;
    std::string identity = by_match ? std::to_string(matches_[side][node]) : "";
    for (const Key key : view().by) {
      keys.push_back(key_of(profile, key, view().depth, node, shapes, kernel));
      if (!by_match || key == Key::kKernel || key == Key::kShape)
        identity.append(1, '\0').append(keys.back());
    }
    const uint32_t id = identities_(identity);
    if (id == rows.size()) {
      rows.push_back({.keys = keys});
      tallies.emplace_back();
    }
    ChangedRow& row = rows[id];
    if (by_match && side == 1 && row.nodes[1].empty() && row.nodes[0].size() > 1)
      row.keys = std::move(keys);  // a fusion goes by its result
    if (node != kNone && members_.emplace(id, side, node).second) row.nodes[side].push_back(node);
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
    std::vector<Tally>& own = tallies[row][side];
    if (own.empty() || own.back().sample != sample) own.push_back({sample});
    Tally& tally = own.back();
    ++rows[row].calls;
    tally.sum_us += us;
    if (!is_live_) return;
    if (std::exchange(tally.last_run, call.run) != call.run) tally.per_run_us.push_back(0);
    tally.per_run_us.back() += static_cast<float>(us);
  }

  const Comparison& comparison_;
  const std::array<Samples, 2>& samples_;
  bool is_live_;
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

struct RowTime {
  std::vector<double> samples_us;
  double typical_us;
};

/// Live sides repeat one input, so a median serves, and a run that lost its core does not move it.
/// A recorded side's runs may differ in kind, and it gets the typical time that its own report gives.
RowTime time_per_run(std::vector<Tally>& tallies, const Samples& samples, bool is_live) {
  RowTime time{.samples_us = std::vector<double>(samples.runs_in_sample.size())};
  double sum_us = 0;
  for (Tally& tally : tallies) {
    const double runs = samples.runs_in_sample[tally.sample];
    time.samples_us[tally.sample] =
        is_live ? median_with_zeros(tally.per_run_us, static_cast<size_t>(runs)) : tally.sum_us / runs;
    sum_us += tally.sum_us;
  }
  const double all_runs = std::reduce(samples.runs_in_sample.begin(), samples.runs_in_sample.end());
  time.typical_us = is_live ? estimate_trimmed_mean(time.samples_us).value : sum_us / std::max(all_runs, 1.0);
  return time;
}

void sort_rows(std::vector<ChangedRow>& rows, SortOrder order) {
  if (order == SortOrder::kName) {
    std::ranges::stable_sort(rows, {}, &ChangedRow::keys);
    return;
  }
  std::ranges::stable_sort(rows, std::greater(), [&](const ChangedRow& row) {
    const size_t count = order == SortOrder::kCalls   ? row.calls
                         : order == SortOrder::kNodes ? std::max(row.nodes[0].size(), row.nodes[1].size())
                                                      : 0;
    return std::pair(
        count, order == SortOrder::kHostTime ? std::max(row.a_us, row.b_us) : std::abs(row.b_us - row.a_us));
  });
}

}  // namespace

std::vector<ChangedRow> compare_rows(const Comparison& comparison, const std::array<Samples, 2>& samples,
                                     bool testable) {
  const bool paired = were_paired(*comparison.sides[0].profile, *comparison.sides[1].profile) &&
                      samples[0].runs_in_sample.size() == samples[1].runs_in_sample.size();
  RowCollector collected(comparison, samples, paired);
  std::vector<ChangedRow*> tested;
  std::vector<double> p_values;
  for (size_t id = 0; ChangedRow& row : collected.rows) {
    auto& [tallies_a, tallies_b] = collected.tallies[id++];
    const auto [a, a_us] = time_per_run(tallies_a, samples[0], paired);
    const auto [b, b_us] = time_per_run(tallies_b, samples[1], paired);
    const bool in_a = !tallies_a.empty();
    const bool in_b = !tallies_b.empty();
    row.a_us = a_us;
    row.b_us = b_us;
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
  for (size_t test = 0; const double p_value : holm_adjusted(p_values)) {
    ChangedRow& row = *tested[test++];
    row.p_value = p_value;
    if (p_value < 0.05) row.status = row.b_us < row.a_us ? "faster" : "slower";
  }
  sort_rows(collected.rows, comparison.view.sort);
  return std::move(collected.rows);
}

}  // namespace ortprof
