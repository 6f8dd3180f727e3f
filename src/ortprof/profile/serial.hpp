#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>
#include <string_view>

#include "ortprof/profile/profile.hpp"

namespace ortprof {

/// Of the serialised form. docs/saved-profile.md describes it.
inline constexpr int kProfileVersion = 1;

/// The one serialised form, as JSON text: for saved profiles and pickles.
std::string serialize(const Profile& profile);

/// Fails for a text too long to be read, so that a reader can stop early.
void check_serialized_size(size_t bytes);

/// Fails on a newer version, past the limits on size, and on anything that would point outside the profile.
Profile deserialize(std::string_view text);

// The same form as a JSON value, for messages between processes.
#define ORTPROF_DECLARE_JSON(Type)                       \
  void to_json(nlohmann::json& json, const Type& value); \
  void from_json(const nlohmann::json& json, Type& value)
ORTPROF_DECLARE_JSON(Profile);
ORTPROF_DECLARE_JSON(InputSummary);
ORTPROF_DECLARE_JSON(MachinePeaks);
ORTPROF_DECLARE_JSON(Note);
ORTPROF_DECLARE_JSON(OutputDifference);
ORTPROF_DECLARE_JSON(ProcessMemory);
ORTPROF_DECLARE_JSON(Runtime);
ORTPROF_DECLARE_JSON(SessionSettings);
ORTPROF_DECLARE_JSON(Startup);
ORTPROF_DECLARE_JSON(Traffic);
ORTPROF_DECLARE_JSON(Usage);

}  // namespace ortprof
