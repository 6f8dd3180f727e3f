#include "ortprof/import/device_links.hpp"

#include <algorithm>
#include <ranges>

#include "ortprof/base/text.hpp"
#include "ortprof/import/launch_order.hpp"
#include "ortprof/profile/provider.hpp"

namespace ortprof {
namespace {

struct DeviceLabel {
  std::string kernel;
  std::string node;  ///< as its event is named; empty if none is
  std::string op;
};

/// WebGPU names an event "node&op&program", and the node's name may itself hold "&".
DeviceLabel read_label(const Label& label) {
  const auto event_name = [](std::string_view node) {
    return node.empty() ? "" : std::string(without_suffix(node, "_kernel_time")) + "_kernel_time";
  };
  const std::string& name = label.name;
  const size_t last = label.category == "Api" ? name.rfind('&') : name.npos;
  const size_t first = last == name.npos || last == 0 ? name.npos : name.rfind('&', last - 1);
  if (first == name.npos) return {name, event_name(label.launcher), label.op};
  return {name.substr(last + 1), first == 0 ? "" : name.substr(0, first) + "_kernel_time",
          name.substr(first + 1, last - first - 1)};
}

}  // namespace

void DeviceLinks::assign_roles(const Dictionary& dictionary) {
  const auto& labels = dictionary.labels;
  roles_.resize(labels.size());
  // Nodes of different graphs may share a name, so the operator is part of the key.
  const auto key_of = [](const std::string& name, const std::string& op) { return name + '\0' + op; };
  HashMap<std::string, std::string> node_keys;
  for (const Label& label : labels) {
    if (label.kind != EventKind::kNode) continue;
    for (const std::string& key : {key_of(label.name, label.op), label.name})
      node_keys.emplace(key, key_of(label.name, label.op));
  }
  HashMap<std::string, uint32_t> by_name;
  HashMap<std::string, uint32_t> by_op;
  const auto claim = [&](auto& launchers, const std::string& key) {
    return launchers.try_emplace(key, static_cast<uint32_t>(by_name.size() + by_op.size())).first->second;
  };
  for (size_t id = 0; id < labels.size(); ++id) {
    if (labels[id].kind != EventKind::kDevice) continue;
    const auto [kernel, node, op] = read_label(labels[id]);
    roles_[id].kernel = kernel_names_(kernel);
    if (node_keys.contains(node)) {
      roles_[id].by_name =
          claim(by_name, node_keys.at(node_keys.contains(key_of(node, op)) ? key_of(node, op) : node));
    } else if (!op.empty() && node.empty()) {
      roles_[id].by_op = claim(by_op, op);
      has_nameless_shaders_ |= labels[id].category == "Api";
    }
  }
  launchers_.resize(by_name.size() + by_op.size());
  const auto find = [](const auto& launchers, const std::string& key) {
    return launchers.contains(key) ? launchers.at(key) : kNone;
  };
  const auto is_on_device = [](const Label& label) {
    return !label.provider.empty() && label.provider != kCpuProvider;
  };
  const bool tells_devices = std::ranges::any_of(labels, is_on_device);
  for (size_t id = 0; id < labels.size(); ++id) {
    if (labels[id].kind != EventKind::kNode) continue;
    Role& role = roles_[id] = {find(by_name, key_of(labels[id].name, labels[id].op))};
    if ((is_on_device(labels[id]) || !tells_devices) && (role.by_name == kNone || !has_nameless_shaders_))
      role.by_op = find(by_op, labels[id].op);
  }
}

DeviceLinks::DeviceLinks(Events& events, const Dictionary& dictionary) {
  if (std::ranges::count(dictionary.labels, EventKind::kDevice, &Label::kind) == 0) return;
  assign_roles(dictionary);
  Events host;
  for (; !events.empty(); events.pop_front()) {
    const Event& event = events.front();
    if (event.kind != EventKind::kDevice) {
      host.push_back(event);
      continue;
    }
    int64_t launch_us = event.start_us;
    if (const uint32_t launcher = roles_[event.label].launcher(); launcher != kNone) {
      ++launchers_[launcher].kernels;
      // ORT writes a CUDA kernel right after its node, which settles it when the clocks disagree.
      const bool after_node = !host.empty() && host.back().kind == EventKind::kNode;
      const Role previous = after_node ? roles_[host.back().label] : Role();
      if (launcher == previous.by_name || launcher == previous.by_op) launch_us = host.back().start_us;
    }
    events_.push_back({event.start_us, launch_us, static_cast<float>(event.duration_us), event.label});
  }
  events = std::move(host);
}

const DeviceLinks::Launch* DeviceLinks::find_launch(const DeviceEvent& event, bool by_order) {
  const uint32_t id = roles_[event.label].launcher();
  if (id == kNone || launchers_[id].calls.empty()) return nullptr;
  Launcher& launcher = launchers_[id];
  if (by_order) return &launcher.calls[launcher.kernels_linked++ * launcher.calls.size() / launcher.kernels];
  // Kernels mostly come in the order of their launches, so the last match or the next is right.
  const auto starts_by_then = [&](size_t call) {
    return call < launcher.calls.size() && launcher.calls[call].start_us <= event.launch_us;
  };
  if (starts_by_then(launcher.last_match + 1)) ++launcher.last_match;
  if (starts_by_then(launcher.last_match) && !starts_by_then(launcher.last_match + 1))
    return &launcher.calls[launcher.last_match];
  const auto after = std::ranges::upper_bound(launcher.calls, event.launch_us, {}, &Launch::start_us);
  launcher.last_match = static_cast<size_t>(std::max<ptrdiff_t>(after - launcher.calls.begin() - 1, 0));
  return &launcher.calls[launcher.last_match];
}

std::vector<const DeviceLinks::Launch*> DeviceLinks::find_launches_by_order(const Profile& profile,
                                                                            const RunIndex& runs,
                                                                            bool has_own_clock) const {
  // A mistake must not spread from one run to the next, so each is matched alone where they can be told
  // apart.
  const bool are_even = events_.size() % runs.runs.size() == 0 && runs.dropped == 0;
  const bool by_run = are_even || !has_own_clock;
  struct Stretch {
    std::vector<std::pair<const Launch*, uint32_t>> calls;
    std::vector<uint32_t> events, kernels;
  };
  std::vector<Stretch> stretches(by_run ? runs.runs.size() : 1);
  for (uint32_t id = 0; id < launchers_.size(); ++id) {
    for (const Launch& call : launchers_[id].calls) {
      if (!by_run || call.calls_after != kNone)
        stretches[by_run ? profile.calls[profile.calls.size() - 1 - call.calls_after].run : 0]
            .calls.emplace_back(&call, id);
    }
  }
  for (uint32_t at = 0; at < events_.size(); ++at) {
    const uint32_t id = roles_[events_[at].label].launcher();
    const size_t run = !by_run         ? 0
                       : has_own_clock ? at * runs.runs.size() / events_.size()
                                       : runs.started_by(events_[at].start_us);
    if (id == kNone || run == kNone) continue;
    stretches[run].events.push_back(at);
    stretches[run].kernels.push_back(id);
  }
  std::vector<const Launch*> launches(events_.size());
  for (auto& [calls, events, kernels] : stretches) {
    std::ranges::stable_sort(calls, {}, [](const auto& call) { return call.first->start_us; });
    const auto ids = calls | std::views::values;
    for (size_t at = 0; const uint32_t match : match_in_order(kernels, std::vector(ids.begin(), ids.end())))
      launches[events[at++]] = match != kNone ? calls[match].first : nullptr;
  }
  return launches;
}

void DeviceLinks::link(Profile& profile, const RunIndex& runs, bool file_is_cut) {
  if (events_.empty()) return;
  const auto sort_by = [](auto& items, auto key) {
    if (!std::ranges::is_sorted(items, {}, key)) std::ranges::stable_sort(items, {}, key);
  };
  for (Launcher& launcher : launchers_) {
    std::ranges::reverse(launcher.calls);
    sort_by(launcher.calls, &Launch::start_us);
  }
  // WebGPU's clock once started at 0. Then a kernel seems to come before any run, and only order is left.
  const bool by_order = std::ranges::any_of(events_, [&](const DeviceEvent& event) {
    const uint32_t id = roles_[event.label].launcher();
    return id != kNone && !launchers_[id].calls.empty() &&
           event.launch_us < launchers_[id].calls.front().start_us &&
           runs.started_by(event.launch_us) == kNone;
  });
  if (by_order) {
    sort_by(events_, &DeviceEvent::start_us);
    add_note(profile.notes,
             {NoteCode::kDeviceClock,
              "The device's clock is not the host's, so its kernels were matched to runs by their order."});
  }

  const std::vector<const Launch*> in_order =
      has_nameless_shaders_ ? find_launches_by_order(profile, runs, by_order) : std::vector<const Launch*>();
  auto next_in_order = in_order.begin();
  profile.device_calls.reserve(events_.size());
  std::vector<uint32_t> kernel_ids(kernel_names_.size(), kNone);
  for (; !events_.empty(); events_.pop_front()) {
    const DeviceEvent& event = events_.front();
    DeviceCall call{kNone, kNone, kNone, kNone, event.duration_us};
    if (const Launch* launch = has_nameless_shaders_ ? *next_in_order++ : find_launch(event, by_order);
        launch == nullptr) {
      call.run = runs.started_by(event.start_us);
    } else if (launch->calls_after != kNone) {
      const Call& host = profile.calls[profile.calls.size() - 1 - launch->calls_after];
      call = {host.run, host.node, host.shapes, kNone, event.duration_us};
    }
    if (call.run == kNone) continue;
    // A provider goes on recording after ORT has stopped, and those kernels belong to runs that are lost.
    const Run& run = runs.runs[call.run];
    if ((file_is_cut || runs.dropped > 0) && !by_order &&
        static_cast<double>(event.launch_us) > run.start_us + run.duration_us)
      continue;
    uint32_t& kernel = kernel_ids[roles_[event.label].kernel];
    if (kernel == kNone) {
      kernel = static_cast<uint32_t>(profile.kernels.size());
      const std::string& name = kernel_names_[roles_[event.label].kernel];
      profile.kernels.push_back({name, contains(name, "Memcpy")});
    }
    call.kernel = kernel;
    profile.device_calls.push_back(call);
    const auto timeline = std::ranges::find(profile.timelines, call.run, &Timeline::run);
    if (timeline == profile.timelines.end() || by_order || timeline->spans.size() >= kMaxTimelineSpans)
      continue;
    timeline->spans.push_back({.node = call.node,
                               .kernel = kernel,
                               .start_us = static_cast<double>(event.start_us) - run.start_us,
                               .duration_us = event.duration_us});
  }
  sort_by(profile.device_calls, &DeviceCall::run);
}

}  // namespace ortprof
