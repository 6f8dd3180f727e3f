#include "ortprof/analysis/diff/changed_rows.hpp"

#include <algorithm>
#include <future>
#include <map>
#include <numeric>
#include <utility>

#include "ortprof/analysis/diff/node_matching.hpp"
#include "ortprof/analysis/diff/ratio.hpp"
#include "ortprof/analysis/grouping.hpp"
#include "ortprof/base/interner.hpp"
#include "ortprof/stats/summary.hpp"

namespace ortprof {
namespace {

/// One side's rows, and how many runs each section has in each replicate.
struct SideRows {
  std::vector<DetailedRow> rows;
  HashMap<uint64_t, std::vector<double>> runs;
};

SideRows rows_of(const Comparison& comparison, size_t side, const Replicates& replicates) {
  const Profile& profile = *comparison.sides[side].profile;
  SideRows result{
      group_in_detail(profile, comparison.sides[side].slow, comparison.view, comparison.on_device)};
  for (size_t run = 0; run < profile.runs.size(); ++run) {
    if (replicates.of_run[run] == kNone) continue;
    std::vector<double>& counts = result.runs[section_of(profile, comparison.view, profile.runs[run])];
    counts.resize(replicates.count);
    ++counts[replicates.of_run[run]];
  }
  return result;
}

/// The rows of each side that stand for the same work. A fusion gives one side several.
using Counterparts = std::array<std::vector<const DetailedRow*>, 2>;

std::vector<Counterparts> line_up(const Comparison& comparison, const std::array<SideRows, 2>& sides) {
  const View& view = comparison.view;
  std::array<std::vector<uint32_t>, 2> matches;
  if (view.has(Key::kNode)) matches = match_nodes(*comparison.sides[0].profile, *comparison.sides[1].profile);
  std::array<std::map<std::string, std::string>, 2> ops;
  if (view.has(Key::kOp) && !view.has(Key::kNode))
    ops = match_ops(*comparison.sides[0].profile, *comparison.sides[1].profile);
  Interner<std::string> identities;
  std::vector<Counterparts> lines;
  for (const size_t side : {0, 1}) {
    for (const DetailedRow& detail : sides[side].rows) {
      const bool by_match = view.has(Key::kNode) && detail.row.node != kNone;
      std::string identity = std::to_string(detail.section >> 32) + ' ' +
                             (by_match ? std::to_string(matches[side][detail.row.node]) : "");
      for (size_t at = 0; at < view.by.size(); ++at) {
        const Key key = view.by[at];
        if (key == Key::kKernel || key == Key::kShape || key == Key::kSample ||
            (!by_match && key < Key::kRun))
          identity.append(1, '\0').append(key == Key::kOp && ops[side].contains(detail.row.keys[at])
                                              ? ops[side].at(detail.row.keys[at])
                                              : detail.row.keys[at]);
      }
      const uint32_t line = identities(identity);
      lines.resize(identities.size());
      lines[line][side].push_back(&detail);
    }
  }
  return lines;
}

/// A fusion within one model takes the name of its result. Any other row takes that of A's costliest part.
ChangedRow name_row(const Counterparts& line, const View& view) {
  const bool is_fusion = view.has(Key::kNode) && line[0].size() > 1 && line[1].size() == 1;
  const DetailedRow* named = std::ranges::max(line[line[0].empty() || is_fusion ? 1 : 0], {},
                                              [](const DetailedRow* part) { return part->row.typical_us; });
  ChangedRow row{.keys = named->row.keys};
  for (const size_t side : {0, 1}) {
    for (const DetailedRow* detail : line[side]) {
      std::ranges::copy(detail->nodes, std::back_inserter(row.nodes[side]));
      row.calls += detail->calls;
    }
  }
  return row;
}

std::optional<Interval> interval_around(double centre, Estimate estimate) {
  estimate.value = centre;
  return estimate.known() ? std::optional(estimate.interval()) : std::nullopt;
}

struct RowTime {
  std::vector<double> samples_us;
  double typical_us = 0;
};

/// Live sides repeat one input, so a median serves, and a run that lost its core does not move it.
/// A recorded side's runs may differ in kind, and it gets the typical time that its own report gives.
RowTime time_per_run(const std::vector<const DetailedRow*>& rows, const std::vector<double>& runs,
                     const Replicates& replicates, bool is_live) {
  std::vector<double> of_replicate(runs.size());
  double sum_us = 0;
  std::vector<float> own_us;
  for (const DetailedRow* row : rows) {
    for (auto time = row->times.begin(); time != row->times.end(); own_us.clear()) {
      const uint32_t replicate = replicates.of_run[time->run];
      for (; time != row->times.end() && replicates.of_run[time->run] == replicate; ++time)
        own_us.push_back(time->us);
      if (replicate == kNone) continue;
      const double part_us = std::accumulate(own_us.begin(), own_us.end(), 0.0);
      sum_us += part_us;
      of_replicate[replicate] += is_live ? median_with_zeros(own_us, static_cast<size_t>(runs[replicate]))
                                         : part_us / runs[replicate];
    }
  }
  RowTime time;
  for (size_t at = 0; at < runs.size(); ++at) {
    if (runs[at] > 0) time.samples_us.push_back(of_replicate[at]);
  }
  time.typical_us = is_live ? estimate_trimmed_mean(time.samples_us).value
                            : sum_us / std::max(std::reduce(runs.begin(), runs.end()), 1.0);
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

/// Gives rows their intervals, and then their verdicts, which allow for the number of rows.
class RowJudge {
 public:
  /// A change below `resolution_us` does not count.
  RowJudge(const Comparison& comparison, bool testable, double resolution_us)
      : comparison_(comparison), testable_(testable), resolution_us_(resolution_us) {}

  /// A side that lacks the row has zeros for it.
  void add(ChangedRow named, const std::array<RowTime, 2>& times, bool in_a, bool in_b) {
    ChangedRow& row = rows_.emplace_back(std::move(named));
    const auto& [a, a_us] = times[0];
    const auto& [b, b_us] = times[1];
    row.a_us = a_us;
    row.b_us = b_us;
    row.a_interval = interval_around(row.a_us, estimate_trimmed_mean(a));
    row.b_interval = interval_around(row.b_us, estimate_trimmed_mean(b));
    row.status = !in_a ? ChangeStatus::kAdded : !in_b ? ChangeStatus::kRemoved : ChangeStatus::kSame;
    Estimate change = trimmed_difference(a, b, comparison_.pairing.took_turns && a.size() == b.size());
    if (!testable_ || !change.known()) return;
    row.change_interval = interval_around(row.b_us - row.a_us, change);
    if (!in_a || !in_b) return;
    const bool agree = change.value * (row.b_us - row.a_us) > 0;
    change.value = agree ? std::max(0.0, std::abs(change.value) -
                                             std::max(comparison_.threshold * row.a_us, resolution_us_))
                         : 0;
    tested_.push_back(rows_.size() - 1);
    p_values_.push_back(change.p_value());
  }

  std::vector<ChangedRow> finish() && {
    for (size_t test = 0; const double p_value : holm_adjusted(p_values_)) {
      ChangedRow& row = rows_[tested_[test++]];
      row.p_value = p_value;
      if (p_value < 0.05) row.status = row.b_us < row.a_us ? ChangeStatus::kFaster : ChangeStatus::kSlower;
    }
    sort_rows(rows_, comparison_.view.sort);
    return std::move(rows_);
  }

 private:
  const Comparison& comparison_;
  bool testable_;
  double resolution_us_;
  std::vector<ChangedRow> rows_;
  std::vector<size_t> tested_;
  std::vector<double> p_values_;
};

/// For each name, its time in each run of a program, or in a mean step of each process of a workload.
std::map<std::string, std::vector<double>> session_times(const Profile& profile) {
  std::vector<double> source_us(profile.sources.size()), weights(source_us.size());
  // By medians, as in the verdict.
  std::map<std::pair<uint32_t, uint32_t>, std::vector<double>> of_sample;
  for (const Run& run : profile.runs) {
    if (run.role == RunRole::kCounted && !profile.program && run.sample != kNone)
      of_sample[{run.source, run.sample}].push_back(run.duration_us);
  }
  for (auto& [key, latencies] : of_sample) {
    const auto [source, sample] = key;
    source_us[source] += profile.samples[sample].weight * median(std::move(latencies));
    weights[source] += profile.samples[sample].weight;
  }
  std::vector<size_t> process_of;
  std::vector<double> process_weights;
  for (const Source& source : profile.sources) {
    if (!source.joins_previous || process_weights.empty()) process_weights.push_back(0);
    process_weights.back() += weights[process_of.size()];
    process_of.push_back(process_weights.size() - 1);
  }
  std::map<std::string, std::vector<double>> times;
  for (size_t at = 0; const Source& source : profile.sources) {
    std::vector<double>& own =
        times.try_emplace(profile.sessions[source.session].name, process_weights.size()).first->second;
    own[process_of[at]] +=
        source.tally ? source.tally->run_us : source_us[at] / process_weights[process_of[at]];
    ++at;
  }
  for (const ProgramRun& run : profile.program ? profile.program->runs : std::vector<ProgramRun>()) {
    times[std::string(kStartsName)].push_back(run.start_us);
    times[std::string(kOutsideOrtName)].push_back(run.outside_us());
  }
  return times;
}

}  // namespace

std::vector<ChangedRow> compare_sessions(const Comparison& comparison) {
  std::array sides{session_times(*comparison.sides[0].profile), session_times(*comparison.sides[1].profile)};
  auto all = sides[0];
  all.insert(sides[1].begin(), sides[1].end());
  RowJudge judge(comparison, true, 0);
  for (const auto& [name, any] : all) {
    const auto time_of = [&](size_t side) {
      const std::vector<double> us =
          sides[side].contains(name) ? sides[side][name] : std::vector<double>(any.size());
      return RowTime{us, estimate_trimmed_mean(us).value};
    };
    judge.add({.keys = {name}}, {time_of(0), time_of(1)}, sides[0].contains(name), sides[1].contains(name));
  }
  return std::move(judge).finish();
}

std::vector<ChangedRow> compare_rows(const Comparison& comparison, const std::array<Replicates, 2>& samples,
                                     bool testable) {
  const bool is_live = comparison.pairing.took_turns &&
                       (comparison.sides[0].samples.empty() || comparison.view.has(Key::kSample));
  auto side_b = std::async(std::launch::async, rows_of, std::cref(comparison), 1, std::cref(samples[1]));
  std::array sides{rows_of(comparison, 0, samples[0]), side_b.get()};
  // ORT's profiler counts whole microseconds, and a probe's clock tens of nanoseconds.
  RowJudge judge(comparison, testable,
                 comparison.sides[0].node_instrument == Instrument::kProbe ? 0.05 : 0.5);
  for (const Counterparts& line : line_up(comparison, sides)) {
    const auto time_of = [&](size_t side) {
      const uint64_t section = line[line[side].empty() ? 1 - side : side].front()->section;
      return time_per_run(line[side], sides[side].runs[section], samples[side], is_live);
    };
    judge.add(name_row(line, comparison.view), {time_of(0), time_of(1)}, !line[0].empty(), !line[1].empty());
  }
  return std::move(judge).finish();
}

}  // namespace ortprof
