#include "ortprof/report/saved_profile.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "ortprof/base/error.hpp"
#include "ortprof/profile/serial.hpp"
#include "ortprof/report/json/result_json.hpp"

namespace ortprof {
namespace {

/// Each run is a process of its own, and starts at 0.
class EventWriter {
 public:
  void add(const Profile& profile, const std::string& title) {
    for (const Timeline& timeline : profile.timelines) {
      ++process_;
      name("process_name", 0, fmt::format("{}, run {}", title, timeline.run));
      std::vector<Span> spans = timeline.spans;
      std::ranges::stable_sort(spans, {},
                               [](const Span& span) { return std::pair(span.start_us, span.depth); });
      tracks_.clear();
      name("thread_name", 1, "run");
      slice(1, 0, nanoseconds(profile.runs[timeline.run].duration_us), "model_run", "Session", "");
      for (const Span& span : spans) add(profile, span);
    }
  }

  std::string events;

 private:
  /// A viewer needs the slices of a track to nest strictly.
  struct Track {
    uint32_t lane;
    std::vector<int64_t> open_ends;
  };

  static int64_t nanoseconds(double us) { return std::llround(std::clamp(us, 0.0, 1e15) * 1e3); }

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

  void add(const Profile& profile, const Span& span) {
    const bool on_device = span.kernel != kNone;
    const uint32_t lane = on_device ? kNone : span.lane;
    int64_t start = nanoseconds(span.start_us);
    int64_t end = nanoseconds(span.start_us + span.duration_us);
    // Kernels of several streams overlap, so each takes the first device track that is free.
    auto track = std::ranges::find_if(tracks_, [&](const Track& known) {
      return known.lane == lane && (!on_device || known.open_ends.back() <= start);
    });
    if (track == tracks_.end()) {
      track = tracks_.insert(track, {lane, {}});
      name("thread_name", tracks_.size() + 1, on_device ? "device" : fmt::format("nodes, thread {}", lane));
    }
    // ORT truncates times, so a child can seem to end after its parent.
    std::vector<int64_t>& open = track->open_ends;
    for (; open.size() > span.depth; open.pop_back()) start = std::max(start, open.back());
    if (!open.empty()) start = std::min(start, open.back());
    end = std::max(start, open.empty() ? end : std::min(end, open.back()));
    open.push_back(end);

    const Node* node = span.node != kNone ? &profile.nodes[span.node] : nullptr;
    const std::string args =
        node == nullptr ? ""
                        : fmt::format(R"("node":{},"op_name":{},"provider":{})", quote_json(node->name),
                                      quote_json(node->op), quote_json(node->provider));
    slice(static_cast<size_t>(track - tracks_.begin()) + 2, start, end,
          on_device ? profile.kernels[span.kernel].name : profile.nodes[span.node].name,
          on_device ? "Kernel" : "Node", args);
  }

  size_t process_ = 0;
  std::vector<Track> tracks_;
};

}  // namespace

std::string write_saved_profile(const Result& result) {
  EventWriter writer;
  std::string saved;
  if (const auto* report = std::get_if<Report>(&result)) {
    writer.add(*report->profile, report->subject());
    saved = serialize(*report->profile);
  } else if (const auto* comparison = std::get_if<Comparison>(&result)) {
    Profile both = *comparison->sides[0].profile;
    both.side_b = {*comparison->sides[1].profile};
    both.side_b.front().side_b.clear();
    writer.add(both, "A: " + comparison->labels[0]);
    writer.add(both.side_b.front(), "B: " + comparison->labels[1]);
    saved = serialize(both);
  } else {
    fail<UsageError>(
        "a saved profile holds one run, report or diff. For a sweep or a search, write .json or .html.");
  }
  return fmt::format("{{\"traceEvents\":[\n{}\n],\n\"ortprof\":{}}}\n", writer.events, saved);
}

}  // namespace ortprof
