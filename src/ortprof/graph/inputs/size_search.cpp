#include "ortprof/graph/inputs/size_search.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <ranges>

#include "ortprof/base/stopwatch.hpp"
#include "ortprof/graph/inputs/size_demands.hpp"

namespace ortprof {
namespace {

constexpr int64_t kLargestSize = 1 << 22;
constexpr double kMostSeconds = 5;

/// Axes that change together.
using Axes = std::vector<AxisId>;

class SizeSearch {
 public:
  SizeSearch(const GraphIndex& graph, const std::vector<ModelInput>& inputs, std::span<const int64_t> usual,
             const std::function<ChosenShapes(const PinnedSizes&)>& choose)
      : graph_(graph), inputs_(inputs), usual_(usual), choose_(choose) {}

  PinnedSizes run() {
    HashSet<uint32_t> met;
    // A node that fails a second time wants the opposite of another.
    while ((node_ = infer(pinned_).first_unmet()) != kNone && met.insert(node_).second && meet_demand()) {
    }
    return pinned_;
  }

 private:
  InferredShapes infer(const PinnedSizes& pinned) const {
    HashMap<std::string, Dims> by_name;
    for (size_t at = 0; Dims& shape : choose_(pinned).shapes) by_name[inputs_[at++].name] = std::move(shape);
    return {graph_, by_name};
  }

  PinnedSizes with(const Axes& axes, int64_t size) const {
    PinnedSizes pinned = pinned_;
    for (const AxisId& axis : axes) pinned[axis] = size;
    return pinned;
  }

  /// A size too small to infer anything from counts as 0.
  Demand demand_at(const Axes& axes, int64_t size) const {
    const std::optional<Demand> demand = infer(with(axes, size)).demand_of(node_);
    return demand && !std::isnan(demand->found + demand->wanted) ? *demand : Demand{Demand::kEqual, 0, 0};
  }

  int64_t size_of(const AxisId& axis) const { return choose_(pinned_).shapes[axis.input][axis.position]; }
  bool has_time() const { return clock_.seconds() < kMostSeconds; }

  /// The least size from 1 on at which `holds`, which then holds for all larger ones.
  static int64_t least_size(const auto& holds) {
    int64_t high = 1;
    while (high < kLargestSize && !holds(high)) high *= 2;
    const auto sizes = std::views::iota(high / 2 + 1, high);
    return high -
           (sizes.end() - std::ranges::partition_point(sizes, [&](int64_t size) { return !holds(size); }));
  }

  /// The sizes of `axes` that meet the demand, from the first to one past the last.
  std::pair<int64_t, int64_t> sizes_that_meet(const Axes& axes) const {
    const int64_t now = size_of(axes.front());
    const Demand before = demand_at(axes, now);
    const Demand after = demand_at(axes, 2 * now + 32);
    // Either operand of the node may be the one that grows.
    const bool grows = after.found != before.found;
    if (!grows && after.wanted == before.wanted) return {};
    if (before.kind == Demand::kMultiple) {
      int64_t size = now;
      while (size < 2 * now + 64 && has_time() && demand_at(axes, size).is_unmet()) ++size;
      return {size, demand_at(axes, size).is_unmet() ? size : size + 1};
    }
    const double target = grows ? before.wanted : before.found;
    const auto reached = [&](int64_t size) {
      const Demand demand = demand_at(axes, size);
      return grows ? demand.found : demand.wanted;
    };
    const int64_t first = least_size([&](int64_t size) { return reached(size) >= target; });
    if (demand_at(axes, first).is_unmet()) return {first, first};
    if (before.kind == Demand::kAtLeast) return {first, first + 1};
    return {first, least_size([&](int64_t size) {
              return size > 2 * first + 64 || (size > first && reached(size) > target);
            })};
  }

  bool pin(const Axes& axes) {
    if (axes.empty() || !has_time()) return false;
    const auto [first, end] = sizes_that_meet(axes);
    if (first >= end) return false;
    const auto usual =
        std::ranges::find_if(usual_, [&](int64_t size) { return size >= first && size < end; });
    const auto roundness = [](int64_t size) { return std::countr_zero(static_cast<uint64_t>(size)); };
    pinned_ = with(
        axes, usual != usual_.end() ? *usual : std::ranges::max(std::views::iota(first, end), {}, roundness));
    return true;
  }

  /// For an image that is not square. The heights of video go first.
  bool pin_oblong(const Axes& sides) {
    const int64_t square = sides.size() == 2 && has_time() ? sizes_that_meet(sides).first : 0;
    std::vector<int64_t> heights{1080, 720, 480, 360, 240};
    std::ranges::copy(usual_, std::back_inserter(heights));
    std::erase_if(heights, [&](int64_t height) { return height > square || height < square / 4; });

    for (int64_t height = square; height > square / 4; --height) heights.push_back(height);
    const PinnedSizes before = pinned_;
    for (const int64_t height : heights) {
      pinned_[sides.front()] = height;
      if (pin({sides.back()})) return true;
    }
    pinned_ = before;
    return false;
  }

  bool meet_demand() {
    std::map<Role, Axes> by_role;
    for (const auto& [axis, role] : choose_(pinned_).guessed) by_role[role].push_back(axis);
    if (pin(by_role[Role::kSide]) || pin(by_role[Role::kLength]) || pin_oblong(by_role[Role::kSide]))
      return true;
    // The batch comes last, since a larger one meets many a demand by chance.
    for (const Axes& axes : by_role | std::views::values | std::views::reverse) {
      if (std::ranges::any_of(axes, [&](const AxisId& axis) { return pin({axis}); })) return true;
    }
    return false;
  }

  const GraphIndex& graph_;
  const std::vector<ModelInput>& inputs_;
  std::span<const int64_t> usual_;
  const std::function<ChosenShapes(const PinnedSizes&)>& choose_;
  PinnedSizes pinned_;
  uint32_t node_ = kNone;  ///< whose demand is being met
  Stopwatch clock_;
};

}  // namespace

PinnedSizes search_sizes(const GraphIndex& graph, const std::vector<ModelInput>& inputs,
                         std::span<const int64_t> usual,
                         const std::function<ChosenShapes(const PinnedSizes&)>& choose) {
  return SizeSearch(graph, inputs, usual, choose).run();
}

}  // namespace ortprof
