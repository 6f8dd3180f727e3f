#include "ortprof/import/profile_builder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/import/call_nesting.hpp"
#include "ortprof/import/event_order.hpp"
#include "ortprof/profile/ort_names.hpp"
#include "ortprof/profile/provider.hpp"

namespace ortprof {
namespace {

/// Where ORT stops recording.
constexpr size_t kOrtEventCap = 1'000'000;

/// The run of median length, the first and the last.
std::vector<Timeline> choose_timelines(const std::vector<Run>& runs) {
  std::vector<uint32_t> later(runs.size() - 1);
  std::iota(later.begin(), later.end(), 1);
  if (later.empty()) return {Timeline{}};
  const auto middle = later.begin() + std::ssize(later) / 2;
  std::ranges::nth_element(later, middle, {},
                           [&](uint32_t run) { return std::pair(runs[run].duration_us, run); });
  std::vector<Timeline> timelines{{.run = *middle}, {.run = 0}};
  if (*middle != later.size()) timelines.push_back({.run = static_cast<uint32_t>(later.size())});
  return timelines;
}

void explain_host_times(Profile& profile) {
  HashSet<std::string_view> explained;
  for (const DeviceCall& call : profile.device_calls) {
    if (call.node != kNone) explained.insert(profile.nodes[call.node].provider);
  }
  if (explained.empty() && !profile.device_calls.empty()) return;
  for (const Node& node : profile.nodes) {
    if (node.provider.empty() || !explained.insert(node.provider).second) continue;
    const ProviderFacts& facts = facts_of(node.provider);
    if (!facts.name.empty() && facts.host_times.empty()) continue;
    profile.notes.push_back(
        {NoteCode::kHostTimesOnly,
         fmt::format("{} gave no device events, so {}",
                     facts.name.empty() ? short_provider_name(node.provider) : facts.title,
                     facts.name.empty() ? "its rows are the host's time in each call. They hold the device's "
                                          "work only if the provider waits for it."
                                        : facts.host_times)});
  }
}

void note_odd_runs(const RunIndex& index, Profile& profile) {
  if (index.adopted_by_guess) {
    add_note(profile.notes,
             {NoteCode::kAmbiguousRuns,
              "Runs overlap in parallel mode, so the trace cannot say which run owns a node. Means over "
              "all runs hold; the figures of single runs, and the time outside nodes, may not."});
  }
  if (profile.runs.size() == 1 && profile.sources.front().startup.init_us) {
    add_note(profile.notes,
             {NoteCode::kColdRun,
              "The only run is the session's first, which is slower than later ones. Record several."});
  }
  size_t with_nodes = 0;
  for (uint32_t run = kNone; const Call& call : profile.calls)
    with_nodes += std::exchange(run, call.run) != call.run ? 1 : 0;
  if (with_nodes == profile.runs.size()) return;
  add_note(profile.notes, {NoteCode::kRunsWithoutNodes,
                           "Some runs hold no node, as when a captured graph is replayed. Their time "
                           "counts as outside nodes."});
}

}  // namespace

void ProfileBuilder::keep(const Event& event) {
  if (std::exchange(lost_before_next_, false)) lost_times_.push_back(event.start_us);
  events_.push_back(event);
  if (event.kind == EventKind::kDevice) return;
  latest_start_us_ = std::max<int64_t>(latest_start_us_, event.start_us);
  if (event.thread >= last_on_thread_.size()) {
    Event long_ago{};
    long_ago.start_us = -(int64_t{1} << 55);
    last_on_thread_.resize(event.thread + 1, long_ago);
  }
  Event& last = last_on_thread_[event.thread];
  in_ort_order_ &= in_ort_order(last, event);
  last = event;
}

std::span<const Event> ProfileBuilder::add(std::span<const Event> events) {
  for (const Event& event : events) {
    if (event.kind > EventKind::kDevice && (event.kind == EventKind::kLoad   ? startup_.load_us
                                            : event.kind == EventKind::kInit ? startup_.init_us
                                                                             : std::nullopt))
      return {&event, events.data() + events.size()};
    host_events_ += event.kind != EventKind::kDevice && event.kind != EventKind::kOther ? 1 : 0;
    if (event.kind <= EventKind::kDevice) {
      keep(event);
      has_runs_ |= event.kind == EventKind::kRun;
    } else if (event.kind == EventKind::kLoad) {
      startup_.load_us = event.duration_us;
    } else if (event.kind == EventKind::kInit) {
      startup_.init_us = event.duration_us;
    } else if (event.kind == EventKind::kCapMarker) {
      has_cap_marker_ = true;
    } else if (event.kind == EventKind::kLost) {
      // What was lost belongs to the run of a neighbour, and no run goes on past its own event.
      ++lost_events_;
      lost_before_next_ = true;
      if (!events_.empty() && events_.back().kind != EventKind::kRun)
        lost_times_.push_back(events_.back().start_us);
    }
  }
  return {};
}

void ProfileBuilder::add_statistics(std::span<const ArenaMark> marks, int pool_threads) {
  for (const ArenaMark& mark : marks) arenas_.add(mark);
  pool_threads_ = std::max(pool_threads_, pool_threads);
}

bool ProfileBuilder::met_the_cap() const { return has_cap_marker_ || host_events_ == kOrtEventCap; }

void ProfileBuilder::refuse_without_runs(const TraceOutline& outline) const {
  if (met_the_cap()) {
    fail(
        "the first run alone passed ONNX Runtime's cap of a million events, so no run is complete. Use "
        "ortprof run on the model.");
  }
  if (outline.cut && (host_events_ > 0 || outline.cut_in_event))
    fail("the file is cut off before the end of its first run. Copy it again, or record it again.");
  if (lost_events_ > 0 && host_events_ > lost_events_)
    fail("the file is damaged in every run. Copy it again, or record it again.");
  if (host_events_ == lost_events_) {
    fail(
        "it holds no event of ONNX Runtime's profiler. To record a trace, use ortprof run MODEL --save-trace "
        "FILE.");
  }
  fail(
      "the trace holds no run (no model_run event). Either the session never ran before profiling ended, or "
      "ONNX "
      "Runtime rejected its inputs. Run the model, then call end_profiling().");
}

/// Some providers write all device events after the last run, so a cut there takes some from every figure.
void ProfileBuilder::drop_partial_device_events(Profile& profile) {
  const auto is_device = [](const Event& event) { return event.kind == EventKind::kDevice; };
  const auto first = std::ranges::find_if(events_, is_device);
  const bool appended = first != events_.begin() && std::all_of(first, events_.end(), is_device);
  if (first == events_.end() || !appended || (first - 1)->kind != EventKind::kRun) return;
  events_.erase(first, events_.end());
  add_note(profile.notes, {NoteCode::kDeviceEventsLost,
                           "The cut fell among the device's events, so only host times are shown."});
}

void ProfileBuilder::explain_losses(const TraceOutline& outline, const std::string& name,
                                    Profile& profile) const {
  const uint32_t incomplete = profile.sources.front().incomplete;
  const std::string kept =
      fmt::format("Kept: {}. Left out: {}.", count_of(profile.runs.size(), "complete run"),
                  count_of(incomplete, "incomplete run"));
  const auto note = [&](NoteCode code, const std::string& message) {
    profile.notes.push_back({code, message});
  };
  if (outline.cut)
    note(NoteCode::kTruncated, fmt::format("{} is cut off, and all that followed is lost. {}", name, kept));
  if (outline.bad_archive && !outline.cut)
    note(NoteCode::kTruncated,
         fmt::format("The compressed data of {} fails its check, so it is cut off or corrupt. {}", name,
                     kept));
  if (met_the_cap()) {
    note(NoteCode::kEventCap,
         fmt::format("ONNX Runtime stopped recording {} at its cap on events, so later runs are lost. {}",
                     name, kept));
  }
  if (lost_events_ > 0) {
    note(NoteCode::kRepaired, fmt::format("{} is damaged in {}, and the runs there are dropped. {}", name,
                                          count_of(lost_events_, "place"), kept));
  }
  if (incomplete > 0 && !outline.cut && !met_the_cap() && lost_events_ == 0) {
    note(NoteCode::kIncompleteRuns, fmt::format("Profiling of {} ended during a run. {}", name, kept));
  }
  if (outline.raw_names) {
    note(NoteCode::kRepaired,
         fmt::format("{} is not valid JSON, since ONNX Runtime up to 1.30 does not escape names. They were "
                     "read as written, and nothing is lost.",
                     name));
  }
}

Profile ProfileBuilder::finish(Dictionary& dictionary, bool is_last, const TraceOutline& outline,
                               const std::string& name) {
  std::vector<Shapes> kept_shapes = is_last ? std::vector<Shapes>() : dictionary.shapes;
  Profile profile;
  if (outline.cut) drop_partial_device_events(profile);
  DeviceLinks devices(events_, dictionary);
  if (!in_ort_order_) restore_ort_order(events_, dictionary);
  // Sorted by start, a run's own event comes before its nodes, and no longer proves that they are all there.
  const bool may_be_sorted = !in_ort_order_ || std::ranges::none_of(events_, [](const Event& event) {
    return event.kind == EventKind::kNode;
  });
  const int64_t trusted_until = outline.cut && may_be_sorted ? latest_start_us_ - 1 : INT64_MAX;
  RunIndex index(events_, dictionary.threads.size(), std::move(lost_times_), trusted_until);
  if (index.runs.empty()) refuse_without_runs(outline);

  const bool ends_early = outline.cut || met_the_cap();
  profile.timelines = choose_timelines(index.runs);
  const Nesting nesting =
      nest_calls(events_, dictionary, index, devices, ends_early || outline.is_lines, profile);
  devices.link(profile, index, ends_early);
  if (!std::ranges::is_sorted(profile.calls, {}, &Call::run))
    std::ranges::stable_sort(profile.calls, {}, &Call::run);

  profile.runs = std::move(index.runs);
  if (!is_last) dictionary.shapes = std::move(kept_shapes);
  startup_.first_run_us = profile.runs.front().duration_us;
  profile.sources = {
      {.name = name, .incomplete = index.dropped + nesting.unfinished_runs, .startup = startup_}};
  profile.sessions = {
      {session_name_of(name), pool_threads_, arenas_.summarize(dictionary, nesting.node_of_label, profile)}};
  explain_losses(outline, name, profile);
  explain_host_times(profile);
  note_odd_runs(index, profile);
  return profile;
}

}  // namespace ortprof
