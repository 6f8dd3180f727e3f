#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <optional>
#include <string>
#include <string_view>

#include "ortprof/base/stopwatch.hpp"
#include "ortprof/base/watcher.hpp"
#include "ortprof/cli/command.hpp"

// python/ortprof/_native/core.pyi gives the types of all that is bound here.
namespace ortprof {
namespace nb = nanobind;

nb::class_<Command> bind_options(nb::module_& module);
void bind_results(nb::module_& module);
void bind_profiles(nb::module_& module);
void bind_events(nb::module_& module);
void bind_run_profiling(nb::module_& module);

/// What a pickle holds of a profile: its serialised form, and the files that it came from.
using FilesState = std::pair<Path, std::vector<Path>>;
using RecordingState = std::pair<std::string, std::vector<FilesState>>;
RecordingState state_of(const Recording& recording);
Recording restore_recording(const RecordingState& state);

/// Paths and node names need not be UTF-8.
inline nb::str to_str(std::string_view text) {
  PyObject* decoded = PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace");
  if (decoded == nullptr) throw nb::python_error();
  return nb::steal<nb::str>(decoded);
}

inline nb::bytes to_bytes(std::string_view bytes) { return nb::bytes(bytes.data(), bytes.size()); }
inline std::string_view view_of(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

/// Runs Python's signal handlers now and then, and stops the work if one of them raises.
class SignalWatcher final : public Watcher {
 public:
  bool wants_to_stop() override {
    constexpr double kPollSeconds = 0.05;  // a busy thread keeps the GIL for 5 ms when asked for it
    if (raised || since_poll_.seconds() < kPollSeconds) return raised.has_value();
    const nb::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) raised.emplace();
    since_poll_ = {};
    return raised.has_value();
  }

  std::optional<nb::python_error> raised;

 private:
  Stopwatch since_poll_;
};

/// Does `work` without the GIL. Work that answers Ctrl-C with what it has so far, as tune does, returns.
auto without_gil(const auto& work) {
  SignalWatcher watcher;
  try {
    auto result = [&] {
      const nb::gil_scoped_release released;
      return work();
    }();
    if (!watcher.raised || watcher.raised->matches(PyExc_KeyboardInterrupt)) return result;
  } catch (const Interrupted&) {
    if (!watcher.raised) throw;
  }
  throw std::move(*watcher.raised);
}

}  // namespace ortprof
