#include "ortprof/import/device_links.hpp"

#include <algorithm>

#include "ortprof/base/text.hpp"

namespace ortprof {
namespace {

struct DeviceLabel {
  std::string kernel;
  std::string launcher;
};

/// WebGPU names an event "node&op&program", and the node's name may itself hold "&".
DeviceLabel read_label(const Label& label) {
  const std::string& name = label.name;
  const size_t last = label.category == "Api" ? name.rfind('&') : name.npos;
  const size_t first = last == name.npos || last == 0 ? name.npos : name.rfind('&', last - 1);
  if (first == name.npos) return {name, label.launcher};
  return {name.substr(last + 1), name.substr(0, first) + "_kernel_time"};
}

std::string op_of(const Label& label) {
  const std::vector<std::string> parts = split(label.name, '&');
  return label.op.empty() && parts.size() >= 3 ? parts[parts.size() - 2] : label.op;
}

}  // namespace

void DeviceLinks::assign_roles(const Dictionary& dictionary) {
  const auto& labels = dictionary.labels;
  roles_.resize(labels.size());
  HashSet<std::string_view> node_names;
  for (const Label& label : labels) {
    if (label.kind == EventKind::kNode) node_names.insert(label.name);
  }
  HashMap<std::string, uint32_t> by_name;
  HashMap<std::string, uint32_t> by_op;
  const auto claim = [&](auto& launchers, const std::string& key) {
    return launchers.try_emplace(key, static_cast<uint32_t>(by_name.size() + by_op.size())).first->second;
  };
  for (size_t id = 0; id < labels.size(); ++id) {
    if (labels[id].kind != EventKind::kDevice) continue;
    const auto [kernel, launcher] = read_label(labels[id]);
    roles_[id].kernel = kernel_names_(kernel);
    if (node_names.contains(launcher)) {
      roles_[id].by_name = claim(by_name, launcher);
    } else if (const std::string op = op_of(labels[id]);
               !op.empty() && (launcher.empty() || launcher == "_kernel_time")) {
      roles_[id].by_op = claim(by_op, op);
    }
  }
  launchers_.resize(by_name.size() + by_op.size());
  const auto find = [](const auto& launchers, const std::string& key) {
    return launchers.contains(key) ? launchers.at(key) : kNone;
  };
  for (size_t id = 0; id < labels.size(); ++id) {
    if (labels[id].kind == EventKind::kNode)
      roles_[id] = {find(by_name, labels[id].name), find(by_op, labels[id].op)};
  }
}

DeviceLinks::DeviceLinks(std::deque<Event>& events, const Dictionary& dictionary) {
  if (std::ranges::count(dictionary.labels, EventKind::kDevice, &Label::kind) == 0) return;
  assign_roles(dictionary);
  std::deque<Event> host;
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

void DeviceLinks::add_call(const Event& node, uint32_t calls_after) {
  if (launchers_.empty()) return;
  for (const uint32_t launcher : {roles_[node.label].by_name, roles_[node.label].by_op}) {
    if (launcher != kNone) launchers_[launcher].calls.push_front({node.start_us, calls_after});
  }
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

void DeviceLinks::link(Profile& profile, const RunIndex& runs, bool file_is_cut) {
  if (events_.empty()) return;
  const auto sort_by = [](auto& items, auto key) {
    if (!std::ranges::is_sorted(items, {}, key)) std::ranges::stable_sort(items, {}, key);
  };
  for (Launcher& launcher : launchers_) sort_by(launcher.calls, &Launch::start_us);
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
             {"device-clock",
              "The device's clock is not the host's, so its kernels were matched to runs by their order."});
  }

  std::vector<uint32_t> kernel_ids(kernel_names_.size(), kNone);
  for (; !events_.empty(); events_.pop_front()) {
    const DeviceEvent& event = events_.front();
    DeviceCall call{kNone, kNone, kNone, kNone, event.duration_us};
    if (const Launch* launch = find_launch(event, by_order); launch == nullptr) {
      call.run = runs.started_by(event.start_us);
      const Run* run = call.run == kNone ? nullptr : &runs.runs[call.run];
      const bool late =
          run != nullptr && static_cast<double>(event.start_us) > run->start_us + run->duration_us;
      if (late && (file_is_cut || runs.dropped > 0)) continue;
    } else if (launch->calls_after != kNone) {
      const Call& host = profile.calls[profile.calls.size() - 1 - launch->calls_after];
      call = {host.run, host.node, host.shapes, kNone, event.duration_us};
    }
    if (call.run == kNone) continue;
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
                               .start_us = static_cast<double>(event.start_us) - runs.runs[call.run].start_us,
                               .duration_us = event.duration_us});
  }
  sort_by(profile.device_calls, &DeviceCall::run);
}

}  // namespace ortprof
