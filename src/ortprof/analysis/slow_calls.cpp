#include "ortprof/analysis/slow_calls.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "ortprof/base/interner.hpp"
#include "ortprof/profile/tensor_shape.hpp"

namespace ortprof {
namespace {

/// With fewer calls, nothing is usual.
constexpr uint32_t kFewestCalls = 3;
/// A smaller excess is a cache miss or an interrupt, which every node meets in proportion to its length.
constexpr float kLeastExcessUs = 20;

struct Rule {
  double usual_quantile;
  float factor;
};
constexpr Rule kOnQuietMachine{0.5, 3};
/// Time slices can fall in step with the runs, and then most calls of some node hold a pause. A node whose
/// helper threads have no core takes twice as long.
constexpr Rule kOnBusyMachine{0.1, 1.5};

/// For each set of shapes, a number that it shares with those on which a node should take as long. That is
/// only itself, unless too few runs have it, as in a decoder. It then joins others within a fifth of its
/// size.
std::vector<uint32_t> classify_shapes(const Profile& profile) {
  struct Use {
    uint32_t last_run = kNone;
    uint32_t runs = 0;
  };
  std::vector<Use> uses(profile.shapes.size());
  for (const Call& call : profile.calls) {
    Use& use = uses[call.shapes];
    if (use.runs < kFewestCalls && std::exchange(use.last_run, call.run) != call.run &&
        profile.runs[call.run].counts_nodes())
      ++use.runs;
  }
  std::vector<uint32_t> classes(uses.size());
  for (uint32_t id = 0; id < classes.size(); ++id) {
    classes[id] = id;
    if (uses[id].runs >= kFewestCalls) continue;
    classes[id] = static_cast<uint32_t>(uses.size()) + size_class(element_count(profile.shapes[id]));
  }
  return classes;
}

/// The times of each node on each class of shapes. The time outside nodes counts as one more node.
class UsualTimes {
 public:
  explicit UsualTimes(const Profile& profile) : profile_(profile), classes_(classify_shapes(profile)) {
    cells_.emplace_back();  // stands before the first call
    const auto add_time = [&](Cell& cell, float us, float waited_us, uint32_t /*index*/) {
      add(cell, us - waited_us);
    };
    // With so few counted runs, only the warm-up can show what is usual. A first run is never that.
    const bool are_few = std::ranges::count_if(profile.runs, &Run::counts_nodes) < kFewestCalls;
    for_each_time(add_time, are_few);
  }

  SlowCalls find_slow(const Rule& rule) {
    for (Cell& cell : cells_) {
      if (cell.calls < kFewestCalls) continue;
      const auto usual =
          cell.sample.begin() +
          static_cast<ptrdiff_t>(rule.usual_quantile * static_cast<double>(cell.sample.size()));
      std::ranges::nth_element(cell.sample, usual);
      cell.usual_us = *usual;
      cell.limit_us = rule.factor * *usual + kLeastExcessUs;
    }
    SlowCalls slow;
    for_each_time([&](const Cell& cell, float us, float waited_us, uint32_t index) {
      const float excess_us = us - waited_us > cell.limit_us ? us - cell.usual_us : waited_us;
      if (excess_us > 0) [[unlikely]]
        (cell.node == kNone ? slow.outside : slow.calls).push_back({index, excess_us});
    });
    return slow;
  }

  double total_us = 0;

 private:
  struct Cell {
    uint32_t node = kNone - 1;
    uint32_t shapes = kNone;
    uint32_t next = 0;  ///< the cell that followed last time, which mostly spares a look-up
    uint32_t calls = 0;
    float usual_us = 0;
    float limit_us = HUGE_VALF;
    std::vector<float> sample;
  };

  /// Keeps an even sample of the cell's times, whatever their period.
  void add(Cell& cell, float us) {
    constexpr uint32_t kSampleSize = 127;
    total_us += us;
    if (++cell.calls <= kSampleSize) return cell.sample.push_back(us);
    random_ = random_ * 6364136223846793005U + 1;
    if (const uint64_t place = (random_ >> 32) * cell.calls >> 32; place < kSampleSize)
      cell.sample[place] = us;
  }

  [[gnu::noinline]] uint32_t look_up(uint32_t node, uint32_t shapes) {
    const auto [entry, is_new] = ids_.try_emplace({node, shapes}, cells_.size());
    if (is_new) cells_.push_back({node, shapes});
    return entry->second;
  }

  void for_each_time(const auto& visit, bool with_warmup = false) {
    uint32_t last = 0;
    const auto cell_of = [&](uint32_t node, uint32_t shapes) -> Cell& {
      uint32_t id = cells_[last].next;
      if (cells_[id].node != node || cells_[id].shapes != shapes) [[unlikely]] {
        id = look_up(node, shapes);
        cells_[last].next = id;
      }
      return cells_[last = id];
    };
    const std::vector<Call>& calls = profile_.calls;
    auto wait = profile_.waits.begin();
    for (uint32_t run = 0, at = 0; run < profile_.runs.size(); ++run) {
      const bool counts = profile_.runs[run].counts_nodes() ||
                          (with_warmup && run > 0 && profile_.runs[run].role == RunRole::kWarmup);
      const uint32_t first = at;
      for (; at < calls.size() && calls[at].run == run; ++at) {
        const float waited_us = wait != profile_.waits.end() && wait->call == at ? wait++->us : 0;
        if (counts)
          visit(cell_of(calls[at].node, classes_[calls[at].shapes]), calls[at].self_us, waited_us, at);
      }
      if (counts && at > first)
        visit(cell_of(kNone, classes_[calls[first].shapes]), profile_.runs[run].outside_us, 0, run);
    }
  }

  const Profile& profile_;
  const std::vector<uint32_t> classes_;
  std::vector<Cell> cells_;
  HashMap<std::pair<uint32_t, uint32_t>, uint32_t> ids_;
  uint64_t random_ = 1;
};

/// Pauses that take much of the time and fall on many nodes, in many runs, are no property of any.
bool shows_busy_machine(const Profile& profile, const SlowCalls& slow, double total_us) {
  constexpr size_t kMany = 5;
  double excess_us = 0;
  for (const SlowCalls::Excess& excess : slow.calls) excess_us += excess.us;
  if (excess_us < 0.1 * total_us) return false;
  // Where one run is slow throughout, as on a new shape, only its worst node counts.
  HashMap<uint32_t, SlowCalls::Excess> worst_of_run;
  for (const SlowCalls::Excess& excess : slow.calls) {
    SlowCalls::Excess& worst =
        worst_of_run.try_emplace(profile.calls[excess.index].run, excess).first->second;
    if (excess.us > worst.us) worst = excess;
  }
  HashSet<uint32_t> nodes;
  for (const auto& [run, worst] : worst_of_run) nodes.insert(profile.calls[worst.index].node);
  return nodes.size() >= kMany;
}

}  // namespace

SlowCalls find_slow_calls(const Profile& profile) {
  UsualTimes times(profile);
  Usage usage;
  for (const Source& source : profile.sources) usage += source.usage;
  if (usage.waited_for_cores()) return times.find_slow(kOnBusyMachine);
  SlowCalls slow = times.find_slow(kOnQuietMachine);
  return shows_busy_machine(profile, slow, times.total_us) ? times.find_slow(kOnBusyMachine) : slow;
}

std::vector<SlowNode> slow_calls_by_node(const Profile& profile, const SlowCalls& slow) {
  HashMap<uint32_t, SlowNode> by_node;
  for (const auto [index, us] : slow.calls) {
    const Call& call = profile.calls[index];
    SlowNode& entry = by_node.try_emplace(call.node, SlowNode{call.node}).first->second;
    ++entry.calls;
    entry.excess_us += us;
    // The first place is kept for the run of the longest.
    if (entry.runs.empty()) entry.runs = {call.run, call.run};
    if (entry.runs.back() != call.run) entry.runs.push_back(call.run);
    if (us > entry.longest_us) std::tie(entry.longest_us, entry.runs.front()) = std::pair(us, call.run);
  }
  std::vector<SlowNode> nodes;
  for (auto& [node, entry] : by_node) {
    entry.runs.erase(std::find(entry.runs.begin() + 1, entry.runs.end(), entry.runs.front()));
    nodes.push_back(std::move(entry));
  }
  std::ranges::stable_sort(nodes, std::greater(), &SlowNode::excess_us);
  return nodes;
}

}  // namespace ortprof
