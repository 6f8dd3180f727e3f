#include "ortprof/analysis/grouping.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "ortprof/analysis/columns.hpp"
#include "ortprof/base/fail.hpp"
#include "ortprof/base/interner.hpp"
#include "ortprof/profile/module_path.hpp"
#include "ortprof/profile/tensor_shape.hpp"
#include "ortprof/stats/summary.hpp"

namespace ortprof {
namespace {

/// One node on one set of shapes, or one kernel that it launched there.
struct Cell {
  uint32_t shapes;
  uint32_t group;
  uint32_t member;  ///< numbers each pair of a group and a node
  double flops = NAN;
  double bytes = NAN;
};

struct RowSums {
  uint64_t section = 0;
  double calls = 0, self_us = 0, excess_us = 0, device_us = 0, flops = 0, bytes = 0, squares = 0;
  bool on_device = false;
  uint32_t run = kNone;  ///< the one that `in_run_us` is for
  double in_run_us = 0;
  std::vector<float> per_run_us;
};

struct RunCount {
  uint32_t timed = 0;
  double weight = 0;  ///< of those over which a row's figures are means
};

enum class Detail : uint8_t { kNothing, kMedians, kHostTimes, kDeviceTimes };

class Grouper {
 public:
  Grouper(const Profile& profile, const View& view, Detail detail)
      : profile_(profile),
        view_(view),
        by_run_(view.has(Key::kRun)),
        by_kernel_(view.has(Key::kKernel)),
        by_shapes_(view.has(Key::kShape) || !profile.work.empty()),
        with_medians_(detail == Detail::kMedians && !by_run_),
        splits_runs_(view.splits_runs() && !by_run_),
        is_recorded_(profile.is_recorded() && !by_run_),
        detail_(detail),
        last_cell_(profile.nodes.size(), Cell{kNone, kNone, 0}) {
    for (const Work& work : profile.work) work_.emplace(std::pair(work.node, work.shapes), &work);
  }

  Grouping group(const SlowCalls& slow) {
    add_all(slow);
    return finish();
  }

  std::vector<DetailedRow> group_in_detail(const SlowCalls& slow) {
    add_all(slow);
    for (size_t at = 0; at < rows_.size(); ++at) {
      details_[at].section = sums_[at].section;
      // A plain mean of these times must give the weighted one.
      const RunCount& count = count_of_runs(sums_[at]);
      for (DetailedRow::RunTime& time : details_[at].times)
        time.us *= static_cast<float>(profile_.runs[time.run].time_weight() * count.timed / count.weight);
      finish_row(rows_[at], sums_[at]);
      details_[at].row = std::move(rows_[at]);
    }
    std::erase_if(details_, [](const DetailedRow& row) { return row.times.empty(); });
    return std::move(details_);
  }

 private:
  void add_all(const SlowCalls& slow) {
    auto call = profile_.calls.begin();
    auto device = profile_.device_calls.begin();
    for (uint32_t run = 0; run < profile_.runs.size(); ++run) {
      const Run& own = profile_.runs[run];
      const bool counted = own.counts_nodes() && own.weight > 0;
      std::tie(weight_, time_weight_) =
          by_run_ ? std::pair(1.0, 1.0) : std::pair(double{own.weight}, own.time_weight());
      // The replays of a recorded session stand for the program's runs, so their sums are divided among
      // those.
      const bool is_averaged_over =
          is_recorded_ ? own.instrument == Instrument::kNone && own.role == RunRole::kCounted : counted;
      if (splits_runs_ && (counted || is_averaged_over)) section_ = section_of(profile_, view_, own);
      for (RunCount* count : {&all_runs_, splits_runs_ ? &runs_in_section_[section_] : nullptr}) {
        if (count != nullptr)
          *count = {count->timed + (counted ? 1 : 0), count->weight + (is_averaged_over ? weight_ : 0)};
      }
      for (; call != profile_.calls.end() && call->run == run; ++call) {
        if (counted) add(*call);
      }
      for (; device != profile_.device_calls.end() && device->run == run; ++device) {
        if (counted) add(*device);
      }
      totals_.runs += counted ? 1 : 0;
      totals_.outside_us += counted ? time_weight_ * own.outside_us : 0;
    }
    // Rows by run are for finding the slow ones.
    if (!by_run_) subtract(slow);
  }

  const RunCount& count_of_runs(const RowSums& sums) const {
    return splits_runs_ ? runs_in_section_.at(sums.section) : all_runs_;
  }

  DetailedRow& detail_of(const RowSums& sums) { return details_[static_cast<size_t>(&sums - sums_.data())]; }

  void add_detail(const RowSums& sums, uint32_t run, float us) {
    DetailedRow& detail = detail_of(sums);
    if (detail.times.empty() || detail.times.back().run != run) detail.times.push_back({run, 0});
    detail.times.back().us += us;
    ++detail.calls;
  }
  Cell make_cell(uint32_t node, uint32_t shapes, uint32_t kernel) {
    std::vector<std::string> keys;
    std::string identity = view_.has(Key::kNode) ? std::to_string(node) : "";
    for (const Key key : view_.by) {
      keys.push_back(key_of(profile_, key, view_.depth, node, shapes, kernel));
      identity.append(1, '\0').append(keys.back());
    }
    Cell cell{shapes, groups_(identity), 0};
    cell.member = members_({cell.group, node});
    if (cell.group == group_keys_.size()) group_keys_.push_back(std::move(keys));
    row_of_group_.resize(groups_.size(), kNone);
    row_of_member_.resize(members_.size(), kNone);
    if (const auto work = work_.find({node, shapes}); work != work_.end()) {
      cell.flops = work->second->flops.value_or(NAN);
      cell.bytes = work->second->bytes.value_or(NAN);
    }
    return cell;
  }

  Cell cell_of(uint32_t node, uint32_t shapes, uint32_t kernel) {
    // Most views do not look at shapes, and a decoder has very many.
    if (!by_shapes_) shapes = kNone;
    const auto [entry, is_new] = cells_.try_emplace({node, shapes, kernel});
    if (is_new) entry->second = make_cell(node, shapes, kernel);
    return entry->second;
  }

  const Cell& host_cell(const auto& call) {
    Cell& cell = last_cell_[call.node];
    if (cell.group == kNone || (cell.shapes != call.shapes && by_shapes_)) [[unlikely]] {
      cell = cell_of(call.node, call.shapes, kNone);
    }
    return cell;
  }

  RowSums& sums_of(const Cell& cell, const auto& call, uint32_t kernel) {
    uint32_t& row = row_of_group_[cell.group];
    if (splits_runs_ && (row == kNone || sums_[row].section != section_))
      row = row_in_section_.try_emplace({section_, cell.group}, rows_.size()).first->second;
    if (row >= rows_.size() || (by_run_ && rows_[row].run != call.run)) {
      row = static_cast<uint32_t>(rows_.size());
      rows_.push_back({.keys = group_keys_[cell.group],
                       .node = call.node,
                       .shapes = call.shapes,
                       .kernel = kernel,
                       .run = call.run});
      sums_.push_back({.section = section_});
      if (detail_ >= Detail::kHostTimes) details_.emplace_back();
    }
    if (std::exchange(row_of_member_[cell.member], row) != row && call.node != kNone &&
        (!splits_runs_ || nodes_of_rows_.emplace(row, call.node).second)) {
      ++rows_[row].nodes;
      if (detail_ >= Detail::kHostTimes) details_[row].nodes.push_back(call.node);
    }
    return sums_[row];
  }

  void close_run(RowSums& sums) const {
    if (sums.run == kNone) return;
    const double weight = by_run_ ? 1 : profile_.runs[sums.run].weight;
    if (!by_run_) sums.in_run_us *= profile_.runs[sums.run].work;
    sums.squares += weight * sums.in_run_us * sums.in_run_us;
    if (with_medians_) sums.per_run_us.push_back(static_cast<float>(sums.in_run_us));
    sums.self_us += weight * std::exchange(sums.in_run_us, 0);
  }

  void add(const Call& call) {
    totals_.nodes_us += time_weight_ * call.self_us;
    totals_.calls_per_run += weight_;
    if (by_kernel_) return;
    const Cell& cell = host_cell(call);
    RowSums& sums = sums_of(cell, call, kNone);
    if (sums.run != call.run) close_run(sums);
    sums.run = call.run;
    sums.in_run_us += call.self_us;
    sums.flops += time_weight_ * cell.flops;
    sums.bytes += time_weight_ * cell.bytes;
    sums.calls += weight_;
    if (detail_ == Detail::kHostTimes) add_detail(sums, call.run, call.self_us);
  }

  void subtract(const SlowCalls& slow) {
    for (const auto [index, us] : slow.calls) {
      const Call& call = profile_.calls[index];
      const double weight = profile_.runs[call.run].time_weight();
      if (weight == 0) continue;
      totals_.slow_calls_us += weight * us;
      if (splits_runs_) section_ = section_of(profile_, view_, profile_.runs[call.run]);
      if (by_kernel_) continue;
      RowSums& sums = sums_of(host_cell(call), call, kNone);
      sums.excess_us += weight * us;
      if (detail_ == Detail::kHostTimes)
        std::ranges::lower_bound(detail_of(sums).times, call.run, {}, &DetailedRow::RunTime::run)->us -= us;
    }
    for (const SlowCalls::Excess& excess : slow.outside)
      totals_.slow_outside_us += profile_.runs[excess.index].time_weight() * excess.us;
  }

  void add(const DeviceCall& call) {
    totals_.device_us = totals_.device_us.value_or(0) + time_weight_ * call.device_us;
    if (call.node == kNone) totals_.device_outside_us += time_weight_ * call.device_us;
    if (call.node == kNone && !by_kernel_ && detail_ != Detail::kDeviceTimes) return;
    const uint32_t kernel = by_kernel_ ? call.kernel : kNone;
    RowSums& sums =
        sums_of(by_kernel_ || call.node == kNone ? cell_of(call.node, call.shapes, kernel) : host_cell(call),
                call, kernel);
    if (detail_ == Detail::kDeviceTimes) add_detail(sums, call.run, call.device_us);
    sums.on_device = true;
    sums.device_us += time_weight_ * call.device_us;
    sums.calls += by_kernel_ ? weight_ : 0;
  }

  void finish_row(Row& row, RowSums& sums) const {
    const auto share_of = [](double part, double whole) { return whole > 0 ? part / whole : 0; };
    close_run(sums);
    const auto [count, runs] = by_run_ ? RunCount{1, 1} : count_of_runs(sums);
    row.total_us = sums.self_us;
    if (by_run_) row.run_us = profile_.runs[row.run].duration_us;
    row.calls_per_run = sums.calls / runs;
    row.self_us = sums.self_us / runs;
    row.typical_us = (sums.self_us - sums.excess_us) / runs;
    row.median_us = with_medians_ ? median_with_zeros(sums.per_run_us, count) : row.self_us;
    if (runs > 1)
      row.stddev_us = std::sqrt(std::max(0.0, sums.squares - sums.self_us * row.self_us) / (runs - 1));
    if (sums.on_device) row.device_us = sums.device_us / runs;
    row.device_share = share_of(sums.device_us, totals_.device_us.value_or(0));
    row.share = by_kernel_ ? row.device_share : share_of(sums.self_us - sums.excess_us, totals_.typical_us());
    if (!by_kernel_ && !std::isnan(sums.flops)) row.flops = sums.flops / runs;
    if (!by_kernel_ && !std::isnan(sums.bytes)) row.bytes = sums.bytes / runs;
    for (size_t at = 0; at < view_.by.size(); ++at) {
      if (auto key = key_of_run(profile_, view_.by[at], row.run)) row.keys[at] = std::move(*key);
    }
    sums = {};
  }

  void sort_rows() {
    const auto costlier = [&](const Row& a, const Row& b) {
      if (splits_runs_) return std::tie(a.device_share, a.share) > std::tie(b.device_share, b.share);
      return std::tie(a.device_us, a.typical_us) > std::tie(b.device_us, b.typical_us);
    };
    std::ranges::stable_sort(rows_, [&](const Row& a, const Row& b) {
      if (view_.sort == SortOrder::kName) return by_run_ && a.run != b.run ? a.run < b.run : a.keys < b.keys;
      if (view_.sort == SortOrder::kCalls && a.calls_per_run != b.calls_per_run)
        return a.calls_per_run > b.calls_per_run;
      if (view_.sort == SortOrder::kNodes && a.nodes != b.nodes) return a.nodes > b.nodes;
      return view_.sort == SortOrder::kHostTime ? a.self_us > b.self_us : costlier(a, b);
    });
  }

  Grouping finish() {
    for (size_t row = 0; row < rows_.size(); ++row) finish_row(rows_[row], sums_[row]);
    sort_rows();
    for (double running = 0; Row& row : rows_) row.running_share = running += totals_.share_of(row);
    const double runs = all_runs_.weight > 0 ? all_runs_.weight : 1;
    for (double* sum : {&totals_.nodes_us, &totals_.outside_us, &totals_.slow_calls_us,
                        &totals_.slow_outside_us, &totals_.calls_per_run, &totals_.device_outside_us})
      *sum /= runs;
    if (totals_.device_us) *totals_.device_us /= runs;
    return {std::move(rows_), totals_};
  }

  const Profile& profile_;
  const View& view_;
  const bool by_run_, by_kernel_, by_shapes_, with_medians_, splits_runs_, is_recorded_;
  const Detail detail_;
  std::vector<DetailedRow> details_;
  HashMap<std::pair<uint32_t, uint32_t>, const Work*> work_;
  HashMap<std::tuple<uint32_t, uint32_t, uint32_t>, Cell> cells_;
  std::vector<Cell> last_cell_;
  Interner<std::string> groups_;
  std::vector<std::vector<std::string>> group_keys_;
  Interner<std::pair<uint32_t, uint32_t>> members_;
  std::vector<uint32_t> row_of_group_, row_of_member_;
  std::vector<Row> rows_;
  std::vector<RowSums> sums_;
  uint64_t section_ = 0;                 ///< of the run at hand
  double weight_ = 1, time_weight_ = 1;  ///< of the same
  RunCount all_runs_;
  HashMap<uint64_t, RunCount> runs_in_section_;
  HashMap<std::pair<uint64_t, uint32_t>, uint32_t> row_in_section_;
  HashSet<std::pair<uint32_t, uint32_t>> nodes_of_rows_;
  Totals totals_;
};

std::string module_of(const Node& node, size_t depth) {
  if (node.origin.mapping == Mapping::kInserted) return "(added by ORT)";
  const std::string module =
      node.origin.source_nodes.empty() ? module_of_name(node.name) : node.origin.module;
  return module.empty() ? "(top level)" : std::string(cut_module(module, depth));
}

std::optional<double> per_nanosecond(std::optional<double> amount, const Row& row) {
  const double us = row.device_us.value_or(row.typical_us);
  return amount && us > 0 ? std::optional(*amount / us / 1e3) : std::nullopt;
}

}  // namespace

std::optional<double> Row::gflops_per_s() const { return per_nanosecond(flops, *this); }
std::optional<double> Row::gb_per_s() const { return per_nanosecond(bytes, *this); }

Row outside_row(const Totals& totals, const View& view) {
  const double runs = view.has(Key::kRun) ? totals.runs : 1;
  Row row{.self_us = totals.outside_us * runs,
          .typical_us = totals.typical_outside_us() * runs,
          .running_share = 1};
  if (totals.typical_us() > 0) row.share = totals.typical_outside_us() / totals.typical_us();
  if (totals.device_us) row.device_us = totals.device_outside_us * runs;
  if (totals.device_us > 0) row.device_share = totals.device_outside_us / *totals.device_us;
  return row;
}

Row total_row(const Grouping& grouping, const View& view) {
  const Totals& totals = grouping.totals;
  const double runs = view.has(Key::kRun) ? totals.runs : 1;
  Row total{.self_us = totals.total_us() * runs,
            .typical_us = totals.total_us() * runs,
            .share = 1,
            .device_share = 1,
            .running_share = NAN};
  if (totals.device_us) total.device_us = *totals.device_us * runs;
  const bool rows_share_nodes = view.has(Key::kRun) || view.has(Key::kShape) || view.has(Key::kKernel);
  for (const Row& row : grouping.rows) {
    total.calls_per_run += row.calls_per_run;
    total.nodes += rows_share_nodes ? 0 : row.nodes;
  }
  return total;
}

uint64_t section_of(const Profile& profile, const View& view, const Run& run) {
  return (view.has(Key::kSession) ? uint64_t{profile.session_of(run)} << 40 : 0) |
         (view.has(Key::kPhase) ? uint64_t{static_cast<uint8_t>(run.phase)} << 32 : 0) |
         (view.has(Key::kSample) ? run.sample : 0);
}

std::optional<std::string> key_of_run(const Profile& profile, Key key, uint32_t run) {
  const Run& found = profile.runs[run];
  switch (key) {
    case Key::kRun: return std::to_string(run);
    case Key::kSession: return profile.sessions[profile.session_of(found)].name;
    case Key::kPhase: return to_string(found.phase);
    case Key::kSample: return found.sample == kNone ? "(unknown)" : profile.samples[found.sample].name;
    default: return std::nullopt;
  }
}

std::string key_of(const Profile& profile, Key key, size_t depth, uint32_t node, uint32_t shapes,
                   uint32_t kernel) {
  const auto or_unknown = [](std::string text) { return text.empty() ? "(unknown)" : std::move(text); };
  if (key == Key::kKernel) return profile.kernels[kernel].name;
  if (key >= Key::kRun) return "";
  if (node == kNone) return "(no node)";
  switch (key) {
    case Key::kOp: return or_unknown(profile.nodes[node].op);
    case Key::kProvider: return or_unknown(profile.nodes[node].provider);
    case Key::kShape: return or_unknown(to_string(profile.shapes[shapes]));
    case Key::kModule: return module_of(profile.nodes[node], depth);
    default: return profile.nodes[node].name;
  }
}

Grouping group_calls(const Profile& profile, const SlowCalls& slow, const View& view, bool with_medians) {
  Grouping grouping = Grouper(profile, view, with_medians ? Detail::kMedians : Detail::kNothing).group(slow);
  if (view.has(Key::kKernel) && !grouping.totals.device_us) {
    fail("--by kernel needs a device's events, and the counted runs have none. Try --by op.");
  }
  return grouping;
}

std::vector<DetailedRow> group_in_detail(const Profile& profile, const SlowCalls& slow, const View& view,
                                         bool on_device) {
  return Grouper(profile, view, on_device ? Detail::kDeviceTimes : Detail::kHostTimes).group_in_detail(slow);
}

bool passes_filter(const View& view, const std::vector<std::string>& keys, const Profile& profile,
                   uint32_t node) {
  return std::ranges::any_of(keys, [&](const std::string& key) { return view.matches(key); }) ||
         (view.has(Key::kNode) && node != kNone && view.matches(profile.nodes[node].op));
}

Shortened shorten(const Profile& profile, const Grouping& grouping, const View& view) {
  Shortened result;
  double running = 0;
  for (const Row& row : grouping.rows) {
    if (view.has_room_after(result.rows.size()) && passes_filter(view, row.keys, profile, row.node)) {
      result.rows.push_back(row);
      result.rows.back().running_share = running += grouping.totals.share_of(row);
      continue;
    }
    ++result.hidden;
    for (const Column& column : columns()) {
      if (column.add != nullptr) column.add(result.rest, row);
    }
  }
  if (!grouping.rows.empty()) result.rest.running_share = grouping.rows.back().running_share;
  return result;
}

}  // namespace ortprof
