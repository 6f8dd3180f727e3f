#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>

#include "ortprof/profile/conclusions.hpp"

namespace ortprof {

/// Of the serialised form. docs/saved-profile.md describes it. Only a change that an older reader would get
/// wrong needs a new one.
inline constexpr int kProfileVersion = 2;

/// The one serialised form, as JSON text: for saved profiles and pickles.
std::string serialize(const Recording& recording);

/// Fails on a newer version, past the limits on size, and on anything that would point outside the profile.
Recording deserialize(std::string_view text);

// The same form as a JSON value, for messages between processes.
#define ORTPROF_DECLARE_JSON(Type)                       \
  void to_json(nlohmann::json& json, const Type& value); \
  void from_json(const nlohmann::json& json, Type& value)
ORTPROF_DECLARE_JSON(Profile);
ORTPROF_DECLARE_JSON(MachinePeaks);
ORTPROF_DECLARE_JSON(Note);
ORTPROF_DECLARE_JSON(OutputDifference);
ORTPROF_DECLARE_JSON(ProcessMemory);
ORTPROF_DECLARE_JSON(RemedyTrial);
ORTPROF_DECLARE_JSON(Runtime);
ORTPROF_DECLARE_JSON(Sample);
ORTPROF_DECLARE_JSON(Generation);
ORTPROF_DECLARE_JSON(InputSummary);
ORTPROF_DECLARE_JSON(Session);
ORTPROF_DECLARE_JSON(SessionSettings);
ORTPROF_DECLARE_JSON(Source);
ORTPROF_DECLARE_JSON(Startup);
ORTPROF_DECLARE_JSON(Traffic);
ORTPROF_DECLARE_JSON(Usage);

}  // namespace ortprof
