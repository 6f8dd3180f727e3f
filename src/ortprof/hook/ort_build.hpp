#pragma once

#include <onnxruntime_c_api.h>

#include <array>
#include <string>
#include <utility>

#include "ortprof/hook/recorder.hpp"

namespace ortprof::hook {

/// One loaded library of ONNX Runtime. Its table of functions is changed in place, so entries that ortprof
/// does not know stay as they are, however long the table has grown.
struct Build {
  OrtApi* table = nullptr;
  OrtApi real{};  ///< the entries of API 16, and the later ones that are wrapped
  int api_version = 0;
  std::string version, library;
};

inline constexpr size_t kMostBuilds = 4;
/// Never destroyed, since a program may use ORT while it exits.
inline std::array<Build*, kMostBuilds> builds{};

/// Makes the entry call a `Handler` with the build and the arguments.
template <auto kEntry, typename Handler>
void wrap(Build& build, Handler /*handler*/) {
  build.real.*kEntry = build.table->*kEntry;
  [&]<size_t... kSlots>(std::index_sequence<kSlots...>) {
    const auto install = [&]<size_t kSlot>() {
      if (builds[kSlot] == &build)
        build.table->*kEntry = [](auto... arguments) noexcept {
          return Handler()(*builds[kSlot], arguments...);
        };
    };
    (install.template operator()<kSlots>(), ...);
  }(std::make_index_sequence<kMostBuilds>());
}

/// Returns whether the call that gave `status` worked.
inline bool succeeded(const Build& build, OrtStatus* status) {
  if (status != nullptr) build.real.ReleaseStatus(status);
  return status == nullptr;
}

void watch_options(Build& build);
void watch_sessions(Build& build);

/// What the program set on `options`, which may be null.
Facts facts_of(const OrtSessionOptions* options);
/// For the few providers that have an exported function of their own.
void note_provider(const OrtSessionOptions* options, const char* name, int device, bool is_available);
/// New options that give the facts of `planned`. A provider that does not load is moved to the unavailable
/// ones.
OrtSessionOptions* overridden(const Build& build, const OrtSessionOptions* options, Facts& planned);

}  // namespace ortprof::hook
