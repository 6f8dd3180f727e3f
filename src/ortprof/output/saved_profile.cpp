#include "ortprof/output/saved_profile.hpp"

#include <fmt/format.h>

#include <future>

#include "ortprof/analysis/figures/lanes.hpp"
#include "ortprof/base/fail.hpp"
#include "ortprof/profile/serial.hpp"
#include "ortprof/output/json/result_json.hpp"

namespace ortprof {
namespace {

/// Each run is a process of its own, and starts at 0.
class EventWriter {
 public:
  void add(const Profile& profile, const std::string& title) {
    for (const Timeline& timeline : profile.timelines) {
      ++process_;
      name("process_name", 0, fmt::format("{}, run {}", title, timeline.run));
      name("thread_name", 1, "run");
      slice(1, 0, nanoseconds(profile.runs[timeline.run].duration_us), "model_run", "Session", "");
      for (size_t thread = 1; const Lane& lane : lay_out(timeline)) {
        name("thread_name", ++thread, lane.name);
        for (const Slice& placed : lane.slices) add(profile, thread, placed);
      }
    }
  }

  std::string events;

 private:
  void append(const std::string& event) { events += (events.empty() ? "" : ",\n") + event; }

  void name(std::string_view what, size_t thread, const std::string& text) {
    append(fmt::format(R"({{"name":"{}","ph":"M","pid":{},"tid":{},"args":{{"name":{}}}}})", what, process_,
                       thread, quote_json(text)));
  }

  void slice(size_t thread, int64_t start, int64_t end, const std::string& text, std::string_view category,
             const std::string& args) {
    append(fmt::format(
        R"({{"name":{},"cat":"{}","ph":"X","pid":{},"tid":{},"ts":{:.3f},"dur":{:.3f},"args":{{{}}}}})",
        quote_json(text), category, process_, thread, static_cast<double>(start) / 1e3,
        static_cast<double>(end - start) / 1e3, args));
  }

  void add(const Profile& profile, size_t thread, const Slice& placed) {
    const Span& span = *placed.span;

    if (span.kernel != kNone) {
      slice(thread, placed.start_ns, placed.end_ns, profile.kernels[span.kernel].name, "Kernel",
            span.node != kNone ? R"("node":)" + quote_json(profile.nodes[span.node].name) : "");
    } else {
      const Node& node = profile.nodes[span.node];
      slice(thread, placed.start_ns, placed.end_ns, node.name, "Node",
            fmt::format(R"("op_name":{},"provider":{})", quote_json(node.op), quote_json(node.provider)));
    }
  }

  size_t process_ = 0;
};

/// `titles` names the profile and, in a diff, its side B.
std::string write_file(const Profile& profile, const std::vector<std::string>& titles) {
  auto saved = std::async(std::launch::async, serialize, std::cref(profile));
  EventWriter writer;
  writer.add(profile, titles.front());
  if (titles.size() > 1) writer.add(profile.side_b.front(), titles.back());
  return "{\"traceEvents\":[\n" + std::move(writer.events) + "\n],\n\"ortprof\":" + saved.get() + "}\n";
}

}  // namespace

std::string write_saved_profile(const Result& result) {
  if (const auto* report = std::get_if<Report>(&result))
    return write_file(*report->profile, {report->subject()});
  const auto* comparison = std::get_if<Comparison>(&result);
  if (comparison == nullptr) {
    fail<UsageError>(
        "a saved profile holds one run, report or diff. For a sweep or a search, write .json or .html.");
  }
  Profile both = *comparison->sides[0].profile;
  both.side_b = {*comparison->sides[1].profile};
  both.side_b.front().side_b.clear();
  return write_file(both, {"A: " + comparison->labels[0], "B: " + comparison->labels[1]});
}

}  // namespace ortprof
