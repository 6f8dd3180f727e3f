#include <algorithm>

#include "bindings.hpp"
#include "ortprof/base/process.hpp"
#include "ortprof/base/scratch_folder.hpp"
#include "ortprof/import/read_trace.hpp"
#include "ortprof/profile/merge.hpp"
#include "ortprof/profile/run_roles.hpp"
#include "ortprof/profile/serial.hpp"
#include "ortprof/program/program_recording.hpp"

namespace ortprof {
namespace {

nb::list last_run_records(const Recording& recording) {
  const Profile& profile = recording.profile;
  // A recorded run has no calls of its own, so the last replay of its sample stands in.
  auto last = static_cast<uint32_t>(profile.runs.size() - 1);
  while (last > 0 && profile.is_recorded() &&
         !(profile.runs[last].counts_nodes() && profile.runs[last].sample == profile.runs.back().sample))
    --last;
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

RecordingState state_of(const Recording& recording) {
  std::vector<FilesState> files{{recording.profile.saved_as, recording.profile.files_read}};
  if (recording.side_b) files.emplace_back(recording.side_b->saved_as, recording.side_b->files_read);
  return {serialize(recording), files};
}

Recording restore_recording(const RecordingState& state) {
  Recording recording = deserialize(state.first);
  std::tie(recording.profile.saved_as, recording.profile.files_read) = state.second.at(0);
  if (recording.side_b)
    std::tie(recording.side_b->saved_as, recording.side_b->files_read) = state.second.at(1);
  return recording;
}

void bind_profiles(nb::module_& module) {
  nb::class_<Recording>(module, "Profile")
      .def("join_sources", [](Recording& recording) { join_sources(recording.profile); })
      .def("warm_up_until",
           [](Recording& recording, double time_us) { return warm_up_until(recording.profile, time_us); })
      .def("last_run_records", &last_run_records)
      .def("__getstate__",
           [](const Recording& recording) { return without_gil([&] { return state_of(recording); }); })
      .def("__setstate__", [](Recording& recording, const RecordingState& state) {
        new (&recording) Recording(without_gil([&] { return restore_recording(state); }));
      });

  nb::class_<ProfileMerger>(module, "Merger")
      .def(nb::init())
      .def("add", &ProfileMerger::add, nb::call_guard<nb::gil_scoped_release>())
      .def("add_file", &ProfileMerger::add_file, nb::call_guard<nb::gil_scoped_release>())
      .def("add_session", [](ProfileMerger& merger, const Recording& part,
                             const std::string& name) { merger.add_session(part.profile, name); })
      .def("skip", &ProfileMerger::skip)
      .def("finish", [](ProfileMerger& merger) { return std::exchange(merger, {}).finish(); });

  module.def("trace_files", &trace_files);
  module.def("traces_in_folder", &traces_in_folder);
  module.def("read_trace", [](const Path& path, const Path& name) {
    return without_gil([&] { return read_recording(path, {}, name.string()); });
  });

  module.def("is_kept_workload", &is_kept_workload);
  module.def("hook_library", [] { return own_helper("libortprof-hook.so"); });
  nb::class_<ProgramRecording>(module, "RecordingFolder")
      .def("__init__",
           [](ProgramRecording* recording) { new (recording) ProgramRecording({}, Depth::kSamples); })
      .def_prop_ro("path", &ProgramRecording::folder)
      .def("replay", [](ProgramRecording& recording) {
        return without_gil([&]() -> std::optional<Recording> {
          recording.read_logs();
          Profile profile = recording.profile(true);
          check_interrupt();
          return profile.calls.empty() ? std::nullopt : std::optional(Recording{std::move(profile)});
        });
      });

  nb::class_<ScratchFolder>(module, "ScratchFolder")
      .def(nb::init())
      .def_prop_ro("path", &ScratchFolder::path);
}

}  // namespace ortprof
