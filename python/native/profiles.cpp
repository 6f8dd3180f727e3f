#include <algorithm>

#include "bindings.hpp"
#include "ortprof/base/scratch_folder.hpp"
#include "ortprof/import/read_trace.hpp"
#include "ortprof/profile/merge.hpp"
#include "ortprof/profile/run_selection.hpp"
#include "ortprof/profile/serial.hpp"

namespace ortprof {
namespace {

nb::list last_run_records(const Profile& profile) {
  const auto last = static_cast<uint32_t>(profile.runs.size() - 1);
  nb::list records;
  const auto add = [&](const std::string& name, uint32_t node, double time_us) {
    records.append(
        nb::make_tuple(to_str(name), to_str(node == kNone ? "" : profile.nodes[node].op), time_us / 1e6));
  };
  for (const Call& call : std::ranges::equal_range(profile.calls, last, {}, &Call::run))
    add(profile.nodes[call.node].name, call.node, call.self_us);
  for (const DeviceCall& call : std::ranges::equal_range(profile.device_calls, last, {}, &DeviceCall::run))
    add(profile.kernels[call.kernel].name, call.node, call.device_us);
  return records;
}

}  // namespace

ProfileState state_of(const Profile& profile) {
  return {serialize(profile), profile.saved_as, profile.files_read};
}

Profile restore_profile(const ProfileState& state) {
  Profile profile = deserialize(std::get<0>(state));
  std::tie(std::ignore, profile.saved_as, profile.files_read) = state;
  return profile;
}

void bind_profiles(nb::module_& module) {
  nb::class_<Profile>(module, "Profile")
      .def("join_sources", &join_sources)
      .def("warm_up_until", &warm_up_until)
      .def("last_run_records", &last_run_records)
      .def("__getstate__",
           [](const Profile& profile) { return without_gil([&] { return state_of(profile); }); })
      .def("__setstate__", [](Profile& profile, const ProfileState& state) {
        new (&profile) Profile(without_gil([&] { return restore_profile(state); }));
      });

  nb::class_<ProfileMerger>(module, "Merger")
      .def(nb::init())
      .def("add", &ProfileMerger::add, nb::call_guard<nb::gil_scoped_release>())
      .def("add_file", &ProfileMerger::add_file, nb::call_guard<nb::gil_scoped_release>())
      .def("skip", &ProfileMerger::skip)
      .def("finish", [](ProfileMerger& merger) { return std::exchange(merger, {}).finish(); });

  module.def("trace_files", &trace_files);
  module.def("traces_in_folder", &traces_in_folder);
  module.def("read_trace", [](const Path& path, const Path& name) {
    return without_gil([&] { return read_trace(path, {}, name.string()); });
  });

  nb::class_<ScratchFolder>(module, "ScratchFolder")
      .def(nb::init())
      .def_prop_ro("path", &ScratchFolder::path);
}

}  // namespace ortprof
