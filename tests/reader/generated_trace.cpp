#include "generated_trace.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <random>

namespace ortprof {
namespace {

using Event = GeneratedTrace::Event;

constexpr auto kNames =
    std::to_array<const char*>({"plain", "/a/b.0/Conv", "say \"hi\"", "back\\new", "two\nlines", "卷积",
                                "a_kernel_time", "{\"cat\" : 1}", "x\",\"args\" : {}}", "}},", "]"});

class Generator {
 public:
  explicit Generator(uint32_t seed) : random_(seed) {}

  GeneratedTrace generate() {
    const int threads = between(1, 3);
    for (int thread = 1; thread <= threads; ++thread) {
      now_ = int64_t{between(0, 1)} * 5'000'000'000 + thread;
      for (int left = between(1, 4); left > 0; --left) add_run(thread);
    }
    std::ranges::stable_sort(trace_.events, {},
                             [](const Event& event) { return event.start + event.duration; });
    return std::move(trace_);
  }

 private:
  int between(int least, int most) {
    return least + static_cast<int>(random_() % static_cast<uint32_t>(most - least + 1));
  }

  void add_run(int thread) {
    thread_ = thread;
    now_ += int64_t{4} * between(1, 20) + (thread - now_ % 4 + 4) % 4;  // no two runs start together
    trace_.runs.push_back({.start = now_});
    const int64_t in_nodes = add_graph("", 0);
    GeneratedTrace::Run& run = trace_.runs.back();
    run.duration = (now_ += between(0, 3)) - run.start;
    run.outside = run.duration - in_nodes;
    add("Session", "model_run", "", run.start);
  }

  /// Returns the time in its nodes.
  int64_t add_graph(const std::string& path, int depth) {
    const int64_t start = now_;
    int64_t in_nodes = 0;
    for (int left = between(1, 4); left > 0; --left) in_nodes += add_node(path, depth);
    now_ += between(0, 2);
    add("Session", "SequentialExecutor::Execute", "", start);
    return in_nodes;
  }

  int64_t add_node(const std::string& path, int depth) {
    const bool is_loop = depth < 3 && between(0, 3) == 0;
    const std::string name = std::string(kNames[random_() % kNames.size()]) + (is_loop ? " loop" : "");
    const int64_t start = now_ += between(0, 2);
    int64_t in_children = 0;
    for (int trips = is_loop ? between(1, 3) : 0; trips > 0; --trips)
      in_children += add_graph(path + name + " > ", depth + 1);
    now_ += between(is_loop ? 1 : 0, 30);
    add("Node", name + "_kernel_time", is_loop ? "Loop" : "Relu", start);
    trace_.runs.back().self_by_path[path + name] += now_ - start - in_children;
    const int64_t duration = now_ - start;
    now_ += duration == 0 ? 1 : 0;
    return duration;
  }

  void add(const char* category, const std::string& name, const char* op, int64_t start) {
    trace_.events.push_back(
        {category, name, op, thread_, start, now_ - start, static_cast<int>(trace_.runs.size() - 1)});
  }

  std::mt19937 random_;
  GeneratedTrace trace_;
  int64_t now_ = 0;
  int thread_ = 0;
};

std::string in_ort_layout(const Event& event, bool escape) {
  const std::string name = escape ? nlohmann::json(event.name).dump() : "\"" + event.name + "\"";
  std::array<std::string, 3> parts{
      R"("op_name" : ")" + event.op + '"', R"("input_type_shape" : [{"float":[1,2]},{"int64":[]}])",
      R"("thread_scheduling_stats" : {"main_thread": {"block_size": [1]}, "sub_threads": {"1": {"num_run": 1},"2": {"num_run": 1}}})"};
  std::ranges::shuffle(parts, std::mt19937(event.start));
  const std::string args = event.op.empty() ? "" : parts[0] + "," + parts[1] + "," + parts[2];
  return fmt::format(
      R"({{"cat" : "{}","pid" :7,"tid" :{},"dur" :{},"ts" :{},"ph" : "X","name" :{},"args" : {{{}}}}})",
      event.category, event.thread, event.duration, event.start, name, args);
}

std::string as_json(const Event& event, int indent) {
  // The unknown arg looks like the start of an event, which makes the reader guess wrong.
  const nlohmann::json args{{"op_name", event.op}, {"unknown", {{{"name", "a"}}, {{"cat", "b"}}}}};
  return nlohmann::json{{"cat", event.category}, {"pid", 7},  {"tid", event.thread}, {"dur", event.duration},
                        {"ts", event.start},     {"ph", "X"}, {"name", event.name},  {"args", args}}
      .dump(indent);
}

}  // namespace

GeneratedTrace generate_trace(uint32_t seed) {
  GeneratedTrace trace = Generator(seed).generate();
  const std::vector<GeneratedTrace::Run> as_made = trace.runs;
  std::ranges::sort(trace.runs, {}, &GeneratedTrace::Run::start);
  for (Event& event : trace.events) {
    event.run = static_cast<int>(
        std::ranges::find(trace.runs, as_made[event.run].start, &GeneratedTrace::Run::start) -
        trace.runs.begin());
  }
  return trace;
}

TraceText write_trace(const GeneratedTrace& trace, Layout layout) {
  using enum Layout;
  std::vector<Event> events = trace.events;
  if (layout == kSortedByStart)
    std::ranges::stable_sort(events, {},
                             [](const Event& event) { return std::pair(event.start, -event.duration); });
  if (layout == kShuffled) std::ranges::shuffle(events, std::mt19937(events.size()));
  TraceText text{layout == kJsonLines ? ""
                 : layout == kWrapped ? R"({"unit": {"a": ["}"]}, "traceEvents": [)"
                                      : "[\n",
                 std::vector<size_t>(trace.runs.size())};
  for (const Event& event : events) {
    if (&event != events.data()) text.bytes += layout == kJsonLines ? "\n" : layout == kOneLine ? "," : ",\n";
    text.bytes += layout <= kEscapedNames ? in_ort_layout(event, layout == kEscapedNames)
                                          : as_json(event, layout == kIndented ? 2 : -1);
    text.run_ends[event.run] = text.bytes.size();
  }
  text.bytes += layout == kJsonLines ? "\n" : layout == kWrapped ? R"(], "more": 1})" : "\n]\n";
  return text;
}

}  // namespace ortprof
