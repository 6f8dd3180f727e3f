#pragma once

#include <array>
#include <string>
#include <vector>

#include "ortprof/profile/profile.hpp"

namespace ortprof {

/// The nodes with which each of two models computes one tensor, starting from other tensors that both have.
struct SameWork {
  std::string tensor;
  std::array<uint32_t, 2> last{};  ///< the node that gives the tensor
  /// In the order in which they run. A node is listed only for the first tensor that needs it.
  std::array<std::vector<uint32_t>, 2> nodes;
};

/// Goes by the names of tensors, which outlast a rewrite where those of nodes do not. In A's order.
std::vector<SameWork> match_by_tensor(const Profile& a, const Profile& b);

/// Of some nodes that are not empty, the one that does their main work: a product with weights, or else the
/// last.
uint32_t main_node(const Profile& profile, const std::vector<uint32_t>& nodes);

/// The nodes of the user's model that stand for a node. One that ORT added goes with the node that it serves,
/// and one that is not mapped stands for itself.
std::vector<std::string> nodes_in_model(const Profile& profile, uint32_t node);
/// The one of those that gives its result.
inline std::string last_in_model(const Profile& profile, uint32_t node) {
  return nodes_in_model(profile, node).back();
}

}  // namespace ortprof
