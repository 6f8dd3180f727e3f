// Runs that repeat, which the reader compares with what it has seen in place of parsing them.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <random>

#include "ortprof/base/text.hpp"
#include "ortprof/import/event_pattern.hpp"
#include "ortprof/import/ort_layout.hpp"
#include "ortprof/import/read_trace.hpp"
#include "property.hpp"

namespace ortprof {
namespace {

/// Name, operator, first input's first size, and self time.
using CallFacts = std::tuple<std::string, std::string, int64_t, int64_t>;

struct RepeatingTrace {
  std::vector<std::string> events;  ///< in ORT's layout
  std::vector<std::vector<CallFacts>> runs;
  int64_t peak_bytes = 0;
};

std::string ort_event(const char* category, const std::string& name, int64_t start, int64_t duration,
                      const std::vector<std::string>& args = {}) {
  return fmt::format(
      R"({{"cat" : "{}","pid" :7,"tid" :7,"dur" :{},"ts" :{},"ph" : "X","name" :"{}","args" : {{{}}}}})",
      category, duration, start, name, fmt::join(args, ","));
}

/// Twins share a name, and differ only in their operator.
RepeatingTrace repeating_trace(uint32_t seed) {
  std::mt19937 dice(seed);
  const auto any_size = [&] { return int64_t{1} << dice() % 24; };
  const bool with_memory = dice() % 2 == 0;
  const size_t calm = 1 + dice() % 8;
  std::vector<int64_t> sizes(1 + dice() % 5, 8);
  RepeatingTrace trace;
  int64_t now = 0;
  for (int run = 0; run < 25; ++run) {
    const int64_t run_start = ++now;
    trace.runs.emplace_back();
    for (size_t node = 0; node < sizes.size(); ++node) {
      if (dice() % calm == 0) sizes[node] = any_size();
      const std::string name = fmt::format("n{}", node / 2);
      const std::string op = dice() % 16 == 0 ? "Relu" : "Tanh";
      std::vector args{
          fmt::format(R"("op_name" : "{}")", op), fmt::format(R"("output_size" : "{}")", sizes[node] * 4),
          fmt::format(R"("input_type_shape" : [{{"float":[{},2]}}{}])", sizes[node],
                      dice() % 16 == 0 ? R"(,{"int64":[]})" : ""),
          fmt::format(R"("thread_scheduling_stats" : {{"main_thread": {{"block_size": [], "Run": {}}}, )"
                      R"("sub_threads": {{"1": {{"num_run": {}}},"2": {{"num_run": 1}}}}}})",
                      any_size(), run)};
      if (with_memory) {
        trace.peak_bytes = std::max(trace.peak_bytes, sizes[node] * 4);
        args.push_back(fmt::format(R"("mem_in_use_peak" : "{}")", trace.peak_bytes));
        args.push_back(fmt::format(R"("mem_in_use_delta" : "{}")", sizes[node]));
      }
      std::ranges::shuffle(args, dice);
      const int64_t duration = any_size() / 64;
      trace.events.push_back(ort_event("Node", name + "_kernel_time", ++now, duration, args));
      trace.runs.back().emplace_back(name, op, sizes[node], duration);
      now += duration;
    }
    trace.events.push_back(ort_event("Session", "model_run", run_start, ++now - run_start));
  }
  return trace;
}

std::string resaved(const std::string& event, int form) {
  if (form == 0) return event;
  if (form == 1) return nlohmann::json::parse(event).dump();  // sorts the keys, so args come first
  auto parsed = nlohmann::ordered_json::parse(event);
  if (form == 2) parsed["dur"] = parsed["dur"].get<double>();
  return parsed.dump(form == 2 ? -1 : form - 2);
}

Profile read(const std::vector<std::string>& events) {
  const std::string text = fmt::format("[\n{}\n]\n", fmt::join(events, ",\n"));
  return read_recording(*open_memory(text), "trace",
                        {.threads = any_from<size_t>(1, 3),
                         .block_bytes = size_t{1} << any_from(11, 17),
                         .pattern_bytes = size_t{1} << any_from(11, 20)})
      .profile;
}

std::vector<std::vector<CallFacts>> runs_of(const Profile& profile) {
  std::vector<std::vector<CallFacts>> runs(profile.runs.size());
  for (const Call& call : profile.calls) {
    const Node& node = profile.nodes[call.node];
    runs[call.run].emplace_back(node.name, node.op, profile.shapes[call.shapes].inputs.at(0).dims.at(0),
                                static_cast<int64_t>(call.self_us));
  }
  return runs;
}

TEST(Repeats, KeepEveryChangeInAnyLayout) {
  check_property(
      [] {
        RepeatingTrace trace = repeating_trace(any_from(0U, 1'000'000U));
        const int form = any_from(0, 6);
        for (std::string& event : trace.events) event = resaved(event, form);
        const Profile profile = read(trace.events);
        RC_ASSERT(runs_of(profile) == trace.runs);
        RC_ASSERT(profile.sessions.front().pool_threads == 3);
        RC_ASSERT((profile.sessions.front().arenas.empty()
                       ? 0
                       : profile.sessions.front().arenas.front().peak_bytes) == trace.peak_bytes);
      },
      300);
}

TEST(Repeats, DoNotHideAnEventThatLostItsEnd) {
  check_property(
      [] {
        RepeatingTrace trace = repeating_trace(any_from(0U, 1'000'000U));
        const size_t run = any_from<size_t>(5, 20);
        const size_t nodes = trace.runs[run].size();
        std::string& event = trace.events[run * (nodes + 1) + any_from<size_t>(0, nodes - 1)];
        event.resize(any_from<size_t>(1, event.size() - 3));
        RC_PRE(!event.ends_with("}}"));  // which passes for a whole event with fewer args
        const Profile profile = read(trace.events);
        trace.runs.erase(trace.runs.begin() + static_cast<ptrdiff_t>(run));
        RC_ASSERT(runs_of(profile) == trace.runs);
        RC_ASSERT(profile.notes.at(0).code == NoteCode::kRepaired);
      },
      200);
}

TEST(EventPattern, MatchesOtherTimesOrdersAndShapesButNoOtherOperatorOrDamage) {
  const auto event = [](int64_t start, const std::vector<std::string>& args) {
    return ort_event("Node", "a_kernel_time", start, 5, args) + ",\n" + std::string(2 * kTextPadding, '{');
  };
  const auto unpadded = [](const std::string& text) {
    return std::string_view(text).substr(0, text.size() - kTextPadding);
  };
  const std::string add = R"("op_name" : "Add")";
  const std::string small = R"("input_type_shape" : [{"float":[8]}])";
  const std::string first = event(1, {add, small});
  std::vector<RawArg> args;
  RawEvent raw{.all_args = &args};
  const size_t length = scan_ort_event(unpadded(first), false, raw);
  EventPattern pattern;
  pattern.learn(std::string_view(first).substr(0, length), raw, args);

  const EventPattern::Match match =
      pattern.match(unpadded(event(100, {R"("input_type_shape" : [{"float":[16]}])", add})));
  EXPECT_EQ(match.length, length + 3);
  EXPECT_EQ(match.start_us, 100);
  EXPECT_EQ(match.duration_us, 5);
  EXPECT_EQ(pattern.take_changes().args, set_of(Arg::kInputs));
  EXPECT_EQ(pattern[Arg::kInputs], R"([{"float":[16]}])");
  EXPECT_EQ(pattern.match(unpadded(event(1, {R"("op_name" : "Sub")", small}))).length, 0U);
  for (const char* damaged : {R"([{"flo":[8]}])", "[{\"float\":[8\x01]}]", R"([{"float":[{"a":[8]}])"})
    EXPECT_EQ(
        pattern.match(unpadded(event(1, {add, R"("input_type_shape" : )" + std::string(damaged)}))).length,
        0U);
  EXPECT_EQ(pattern.match(unpadded(event(1, {add, add}))).length, 0U);
  EXPECT_EQ(pattern.match(unpadded(event(1, {add}))).length, 0U);
}

}  // namespace
}  // namespace ortprof
