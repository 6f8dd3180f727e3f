#include <algorithm>
#include <cmath>

#include "generated_trace.hpp"
#include "ortprof/base/fail.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/import/read_trace.hpp"
#include "ortprof/profile/merge.hpp"
#include "ortprof/profile/serial.hpp"
#include "property.hpp"

namespace ortprof {
namespace {

using Figures = std::vector<std::tuple<int64_t, int64_t, std::map<std::string, int64_t>>>;

Figures figures_of(const Profile& profile) {
  Figures figures;
  for (const Run& run : profile.runs)
    figures.push_back({std::llround(run.duration_us), std::llround(run.outside_us), {}});
  for (const Call& call : profile.calls) {
    const std::string parents = parent_path(profile, call.node);
    std::get<2>(
        figures[call.run])[parents + (parents.empty() ? "" : " > ") + profile.nodes[call.node].name] +=
        static_cast<int64_t>(call.self_us);
  }
  return figures;
}

/// Of the runs that are whole in the first `bytes`.
Figures expected(const GeneratedTrace& trace, const TraceText& text, size_t bytes = SIZE_MAX) {
  Figures figures;
  for (size_t run = 0; run < trace.runs.size(); ++run) {
    if (text.run_ends[run] <= bytes)
      figures.emplace_back(trace.runs[run].duration, trace.runs[run].outside, trace.runs[run].self_by_path);
  }
  return figures;
}

Profile read(std::string_view bytes, Layout layout = Layout::kEscapedNames) {
  const ReadOptions options{any_from<size_t>(1, 4), size_t{1} << any_from(4, 13),
                            layout == Layout::kRawNames ? NameRule::kRaw : NameRule::kDetect};
  return read_recording(*open_memory(bytes), "trace", options).profile;
}

Layout any_layout(Layout last) { return static_cast<Layout>(any_from(0, static_cast<int>(last))); }
GeneratedTrace any_trace() { return generate_trace(any_from(0U, 1'000'000U)); }

TEST(Reader, GivesTheSameFiguresForAnyLayoutBlockSizeAndThreadCount) {
  check_property(
      [] {
        const GeneratedTrace trace = any_trace();
        const Layout layout = any_layout(Layout::kShuffled);
        const TraceText text = write_trace(trace, layout);
        const Profile profile = read(text.bytes, layout);
        RC_ASSERT(figures_of(profile) == expected(trace, text));
        RC_ASSERT(profile.notes.empty());
      },
      400);
}

TEST(Reader, KeepsEveryCompleteRunOfAFileCutAtAnyByte) {
  check_property(
      [] {
        const GeneratedTrace trace = any_trace();
        const Layout layout = any_layout(Layout::kWrapped);
        const TraceText text = write_trace(trace, layout);
        const size_t cut = any_from<size_t>(0, std::ranges::max(text.run_ends));
        const Figures complete = expected(trace, text, cut);
        const std::string_view bytes = std::string_view(text.bytes).substr(0, cut);
        if (complete.empty()) {
          RC_ASSERT_THROWS_AS(read(bytes, layout), Error);
          return;
        }
        const Profile profile = read(bytes, layout);
        RC_ASSERT(figures_of(profile) == complete);
        RC_ASSERT(has_note(profile.notes, NoteCode::kTruncated) || layout == Layout::kJsonLines);
      },
      400);
}

TEST(Reader, KeepsNoPartialRunOfASortedFileThatIsCut) {
  check_property([] {
    const GeneratedTrace trace = any_trace();
    const TraceText text = write_trace(trace, Layout::kSortedByStart);
    const Figures all = expected(trace, text);
    Profile profile;
    try {
      profile = read(std::string_view(text.bytes).substr(0, any_from<size_t>(0, text.bytes.size())));
    } catch (const Error&) {
      RC_DISCARD("no run is left");
    }
    for (const auto& run : figures_of(profile)) RC_ASSERT(std::ranges::count(all, run) > 0);
  });
}

TEST(Profile, SurvivesItsSerialisedForm) {
  check_property(
      [] {
        const Profile profile = read(write_trace(any_trace(), Layout::kEscapedNames).bytes);
        const Profile again = deserialize(serialize({profile})).profile;
        RC_ASSERT(figures_of(again) == figures_of(profile));
        RC_ASSERT(serialize({again}) == serialize({profile}));
      },
      30);
}

TEST(Profile, MergesIntoAllRunsWithEachOwnWarmup) {
  check_property(
      [] {
        ProfileMerger merger;
        Figures all;
        ptrdiff_t warmups = 0;
        for (int left = any_from(1, 4); left > 0; --left) {
          const GeneratedTrace trace = any_trace();
          const TraceText text = write_trace(trace, Layout::kEscapedNames);
          merger.add({read(text.bytes)});
          std::ranges::copy(expected(trace, text), std::back_inserter(all));
          warmups += trace.runs.size() > 1 ? 1 : 0;
        }
        const Profile merged = std::move(merger).finish().profile;
        RC_ASSERT(figures_of(merged) == all);
        RC_ASSERT(std::ranges::count(merged.runs, RunRole::kWarmup, &Run::role) == warmups);
      },
      50);
}

}  // namespace
}  // namespace ortprof
