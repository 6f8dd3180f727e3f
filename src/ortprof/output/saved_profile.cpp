#include "ortprof/output/saved_profile.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <future>

#include "ortprof/analysis/figures/lanes.hpp"
#include "ortprof/base/fail.hpp"
#include "ortprof/output/json/result_json.hpp"
#include "ortprof/profile/serial.hpp"

namespace ortprof {
namespace {

/// Each run is a process of its own, and starts at 0.
class EventWriter {
 public:
  void add(const Profile& profile, const std::string& title) {
    if (profile.program) add_program(profile, title);
    for (const Timeline& timeline : profile.timelines) {
      ++process_;
      name("process_name", 0,
           fmt::format("{}, run {}",
                       profile.program ? profile.sessions[profile.session_of(profile.runs[timeline.run])].name
                                       : title,
                       timeline.run));
      name("thread_name", 1, "run");
      slice(1, 0, nanoseconds(profile.runs[timeline.run].duration_us), "model_run", "Session",
            Json::object());
      for (size_t thread = 1; const Lane& lane : lay_out(timeline)) {
        name("thread_name", ++thread, lane.name);
        for (const Slice& placed : lane.slices) add(profile, thread, placed);
      }
    }
  }

  std::string events;

 private:
  void add_program(const Profile& profile, const std::string& title) {
    ++process_;
    name("process_name", 0, title);
    name("thread_name", 1, "program");
    slice(1, 0, nanoseconds(profile.program->runs.front().wall_us), title, "Program", Json::object());
    for (size_t track = 1; const std::vector<const Activity*>& lane : lay_out(*profile.program)) {
      name("thread_name", ++track, fmt::format("thread {}", lane.front()->thread + 1));
      for (const Activity* each : lane)
        slice(track, nanoseconds(each->start_us), nanoseconds(each->start_us + each->duration_us),
              name_of(profile, *each), each->is_start != 0 ? "Start" : "Run", Json::object());
    }
  }

  void append(const Json& event) { events += (events.empty() ? "" : ",\n") + dump(event, -1); }

  void name(std::string_view what, size_t thread, const std::string& text) {
    append({{"name", what}, {"ph", "M"}, {"pid", process_}, {"tid", thread}, {"args", {{"name", text}}}});
  }

  void slice(size_t thread, int64_t start, int64_t end, const std::string& text, std::string_view category,
             Json args) {
    append({{"name", text},
            {"cat", category},
            {"ph", "X"},
            {"pid", process_},
            {"tid", thread},
            {"ts", static_cast<double>(start) / 1e3},
            {"dur", static_cast<double>(end - start) / 1e3},
            {"args", std::move(args)}});
  }

  void add(const Profile& profile, size_t thread, const Slice& placed) {
    const Span& span = *placed.span;
    if (span.kernel != kNone) {
      slice(thread, placed.start_ns, placed.end_ns, profile.kernels[span.kernel].name, "Kernel",
            span.node != kNone ? Json{{"node", profile.nodes[span.node].name}} : Json::object());
    } else {
      const Node& node = profile.nodes[span.node];
      slice(thread, placed.start_ns, placed.end_ns, node.name, "Node",
            {{"op_name", node.op}, {"provider", node.provider}});
    }
  }

  size_t process_ = 0;
};

/// `titles` names the profile and, in a diff, its side B.
std::string write_file(const Recording& recording, const std::vector<std::string>& titles) {
  auto saved = std::async(std::launch::async, serialize, std::cref(recording));
  EventWriter writer;
  writer.add(recording.profile, titles.front());
  if (recording.side_b) writer.add(*recording.side_b, titles.back());
  return "{\"traceEvents\":[\n" + std::move(writer.events) + "\n],\n\"ortprof\":" + saved.get() + "}\n";
}

}  // namespace

Recording recording_of(const Report& report) { return {*report.profile, report.view.title, report.trials}; }

Recording recording_of(const Comparison& comparison) {
  return {*comparison.sides[0].profile,
          comparison.view.title,
          {},
          *comparison.sides[1].profile,
          comparison.pairing};
}

std::string write_saved_profile(const Result& result) {
  if (const auto* report = std::get_if<Report>(&result))
    return write_file(recording_of(*report), {report->subject()});
  const auto* comparison = std::get_if<Comparison>(&result);
  if (comparison == nullptr) {
    fail<UsageError>(
        "a saved profile holds one run, report or diff. For a sweep or a search, write .json or .html.");
  }
  return write_file(recording_of(*comparison),
                    {"A: " + comparison->labels[0], "B: " + comparison->labels[1]});
}

}  // namespace ortprof
