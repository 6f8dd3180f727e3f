#include "ortprof/analysis/figures/module_tree.hpp"

#include <algorithm>
#include <numeric>

#include "ortprof/analysis/grouping.hpp"
#include "ortprof/base/interner.hpp"
#include "ortprof/base/text.hpp"

namespace ortprof {
namespace {

constexpr size_t kDeepest = 24;

class TreeBuilder {
 public:
  std::vector<Branch> branches{{.name = "whole run"}};

  uint32_t find_module(const std::string& path) {
    const auto [known, is_new] = by_path_.try_emplace(path, 0);
    if (!is_new) return known->second;
    for (const std::string& name : split(path, '/')) {
      const auto [child, is_new_child] = children_.try_emplace({known->second, name});
      if (is_new_child) child->second = add(known->second, {.name = name});
      known->second = child->second;
    }
    return known->second;
  }

  uint32_t add(uint32_t parent, Branch branch) {
    branch.parent = parent;
    branch.depth = branches[parent].depth + 1;
    for (uint32_t above = parent; above != kNone; above = branches[above].parent)
      branches[above].total_us += branch.total_us;
    branches.push_back(std::move(branch));
    return static_cast<uint32_t>(branches.size() - 1);
  }

 private:
  HashMap<std::string, uint32_t> by_path_;
  HashMap<std::pair<uint32_t, std::string>, uint32_t> children_;
};

void place(std::vector<Branch>& branches) {
  std::vector<uint32_t> order(branches.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(
      order, {}, [&](uint32_t at) { return std::pair(branches[at].depth, -branches[at].total_us); });
  const double whole_us = branches.front().total_us;
  std::vector<double> filled_us(branches.size());
  for (const uint32_t at : order) {
    Branch& branch = branches[at];
    branch.share = whole_us > 0 ? branch.total_us / whole_us : 0;
    if (branch.parent == kNone) continue;
    branch.start_us = branches[branch.parent].start_us + filled_us[branch.parent];
    filled_us[branch.parent] += branch.total_us;
  }
}

}  // namespace

std::vector<Branch> module_tree(const Report& report) {
  const Totals& totals = report.node_totals;
  TreeBuilder tree;
  for (const Row& row : report.node_rows) {
    const double us = totals.time_of(row);
    if (us <= 0) continue;
    const std::string module = key_of(*report.profile, Key::kModule, kDeepest, row.node, row.shapes, kNone);
    tree.add(tree.find_module(module), {.node = row.node, .total_us = us});
  }
  if (const double outside_us = totals.time_of(outside_row(totals, {})); outside_us > 0)
    tree.add(0, {.name = std::string(kOutsideName), .total_us = outside_us});
  place(tree.branches);
  return std::move(tree.branches);
}

}  // namespace ortprof
