#pragma once

#include <string>
#include <vector>

#include "ortprof/base/interner.hpp"
#include "ortprof/import/dictionary.hpp"
#include "ortprof/import/run_index.hpp"
#include "ortprof/profile/profile.hpp"

namespace ortprof {

/// Ties each kernel or copy on a device to the call that launched it.
class DeviceLinks {
 public:
  /// Takes the device events out of `events`, which are in the file's order.
  DeviceLinks(Events& events, const Dictionary& dictionary);

  /// Tells of a node's call, by its distance from the end of `Profile::calls`, or kNone if dropped.
  void add_call(const Event& node, uint32_t calls_after) {
    if (launchers_.empty()) return;
    const Role& role = roles_[node.label];
    if (role.by_name != kNone) launchers_[role.by_name].calls.push_back({node.start_us, calls_after});
    if (role.by_op != kNone) launchers_[role.by_op].calls.push_back({node.start_us, calls_after});
  }

  /// Fills `kernels` and `device_calls`, and adds spans to the timelines.
  void link(Profile& profile, const RunIndex& runs, bool file_is_cut);

 private:
  struct DeviceEvent {
    int64_t start_us;
    int64_t launch_us;  ///< a time on the host's clock at which the launching call had started
    float duration_us;
    uint32_t label;
  };
  struct Launch {
    int64_t start_us;
    uint32_t calls_after;
  };
  /// The calls of all nodes with one name or, where kernels name no node, with one operator.
  struct Launcher {
    std::vector<Launch> calls;
    size_t kernels = 0;
    size_t kernels_linked = 0;
    size_t last_match = 0;
  };
  /// For a node's label, the launchers that it belongs to. For a device's, the one that it names.
  struct Role {
    uint32_t by_name = kNone;
    uint32_t by_op = kNone;
    uint32_t kernel = kNone;
    uint32_t launcher() const { return by_name != kNone ? by_name : by_op; }
  };

  void assign_roles(const Dictionary& dictionary);
  const Launch* find_launch(const DeviceEvent& event, bool by_order);

  /// For each event. WebGPU's kernels start long after their launch, so the time cannot tell nameless nodes
  /// apart.
  std::vector<const Launch*> find_launches_by_order(const Profile& profile, const RunIndex& runs,
                                                    bool has_own_clock) const;

  bool has_nameless_shaders_ = false;
  LongList<DeviceEvent> events_;
  std::vector<Role> roles_;
  std::vector<Launcher> launchers_;
  Interner<std::string> kernel_names_;
};

}  // namespace ortprof
