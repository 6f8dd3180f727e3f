#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ortprof/analysis/rows.hpp"
#include "ortprof/analysis/slow_calls.hpp"
#include "ortprof/analysis/view.hpp"
#include "ortprof/profile/profile.hpp"

namespace ortprof {

/// Rows in the view's order. Medians take a second pass, so they can be left out.
Grouping group_calls(const Profile& profile, const SlowCalls& slow, const View& view,
                     bool with_medians = true);

/// A row, with what its figures were made from.
struct DetailedRow {
  struct RunTime {
    uint32_t run;
    float us;
  };
  Row row;
  uint64_t section = 0;
  std::vector<uint32_t> nodes;
  size_t calls = 0;
  std::vector<RunTime> times;  ///< typical, or on the device, in the runs that have any
};

/// The same rows, in the order of their first calls. Kernels that no node launched get one too.
std::vector<DetailedRow> group_in_detail(const Profile& profile, const SlowCalls& slow, const View& view,
                                         bool on_device);

inline constexpr std::string_view kOutsideName = "(outside nodes)";
inline constexpr std::string_view kStartsName = "(starting sessions)";
inline constexpr std::string_view kOutsideOrtName = "(outside ONNX Runtime)";

/// The time in no node, as a row of a grouping by `view`.
Row outside_row(const Totals& totals, const View& view);
/// All rows and the time outside nodes.
Row total_row(const Grouping& grouping, const View& view);

/// Equal for the runs that share rows in `view`, apart from its key kRun. The low 32 bits hold the sample.
uint64_t section_of(const Profile& profile, const View& view, const Run& run);
/// The value of a key that a whole run has, or else nothing.
std::optional<std::string> key_of_run(const Profile& profile, Key key, uint32_t run);

/// The value of `key` for a call. `kernel` is kNone for a call on the host.
std::string key_of(const Profile& profile, Key key, size_t depth, uint32_t node, uint32_t shapes,
                   uint32_t kernel);

/// Whether the view's filter lets a row through. By node, the operator of its `node` also counts.
bool passes_filter(const View& view, const std::vector<std::string>& keys, const Profile& profile,
                   uint32_t node);

/// The rows that a table or chart shows, and one that sums up the others.
struct Shortened {
  std::vector<Row> rows;
  size_t hidden = 0;
  Row rest;
};
Shortened shorten(const Profile& profile, const Grouping& grouping, const View& view);

}  // namespace ortprof
