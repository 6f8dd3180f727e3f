#include "ortprof/import/trace_sessions.hpp"

#include <boost/pending/disjoint_sets.hpp>

#include <algorithm>

#include "ortprof/base/fail.hpp"
#include "ortprof/profile/merge.hpp"
#include "ortprof/profile/run_roles.hpp"
#include "ortprof/profile/run_shapes.hpp"
#include "ortprof/profile/slice.hpp"

namespace ortprof {
namespace {

constexpr size_t kMaxSessions = 10'000;

/// Runs that share no node, not even through others, are of different models.
std::vector<Profile> split_by_model(Profile profile) {
  std::vector<Profile> parts;
  if (profile.calls.empty()) {
    parts.push_back(std::move(profile));
    return parts;
  }
  boost::disjoint_sets_with_storage<> models(profile.nodes.size());
  for (size_t at = 1; at < profile.calls.size(); ++at) {
    if (profile.calls[at].run == profile.calls[at - 1].run)
      models.union_set(profile.calls[at].node, profile.calls[at - 1].node);
  }
  HashMap<size_t, std::vector<uint32_t>> runs_of_model;
  size_t model = models.find_set(profile.calls.front().node);
  for (uint32_t run = 0; run < profile.runs.size(); ++run) {
    if (const std::span<const Call> own = calls_of(profile, run); !own.empty())
      model = models.find_set(own.front().node);
    runs_of_model[model].push_back(run);
  }
  if (runs_of_model.size() == 1) {
    parts.push_back(std::move(profile));
    return parts;
  }
  const ProfileSlicer slicer(profile);
  for (const auto& [root, runs] : runs_of_model) {
    Profile& part = parts.emplace_back(slicer.slice(runs));
    if (parts.size() > 1)
      part.sources = {{.name = profile.name(), .startup = {.first_run_us = part.runs.front().duration_us}}};
  }
  parts.front().notes = std::move(profile.notes);
  return parts;
}

}  // namespace

void TraceSessions::add(const EventBatch& batch) {
  const size_t first = builders_.size() - 1;
  for (std::span<const Event> rest = batch.events; !(rest = builders_.back().add(rest)).empty();) {
    if (builders_.size() == kMaxSessions) refuse_distinct(kMaxSessions, "sessions");
    builders_.emplace_back();
  }
  // A batch does not say which of its sessions its statistics are of.
  if (builders_.size() == first + 1) builders_.back().add_statistics(batch.arena_marks, batch.pool_threads);
}

Profile TraceSessions::finish(Dictionary& dictionary, const TraceOutline& outline, const std::string& name) {
  std::vector<ProfileBuilder*> with_runs;
  for (ProfileBuilder& builder : builders_) {
    if (builder.has_runs()) with_runs.push_back(&builder);
  }
  if (with_runs.empty()) with_runs.push_back(&builders_.back());
  std::vector<Profile> parts;
  for (ProfileBuilder* builder : with_runs) {
    const bool is_last = builder == with_runs.back();
    const TraceOutline own = is_last ? outline : TraceOutline{.is_lines = outline.is_lines};
    Profile profile = builder->finish(dictionary, is_last, own, name);
    // Sorting a joined file by time puts the start-up events of its sessions first, and mixes their runs.
    if (with_runs.size() < builders_.size()) {
      std::ranges::move(split_by_model(std::move(profile)), std::back_inserter(parts));
    } else {
      parts.push_back(std::move(profile));
    }
  }
  for (Profile& part : parts) classify_runs(part);
  if (parts.size() == 1) return std::move(parts.front());
  ProfileMerger merger;
  for (Profile& part : parts) merger.add({std::move(part)});
  return std::move(merger).finish().profile;
}

}  // namespace ortprof
