#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ortprof/base/files.hpp"
#include "ortprof/import/event.hpp"
#include "ortprof/import/read_options.hpp"

namespace ortprof {

/// In a column of codes or of runs, a row that has no value.
inline constexpr int32_t kAbsent = -1;
inline constexpr size_t kMaxEventArgs = 256;

/// A field of every event. Each distinct value is held once, as valid UTF-8.
struct EventColumn {
  std::string name;
  std::vector<int32_t> codes;  ///< into `values`
  std::vector<std::string> values;
  std::vector<bool> is_json;      ///< for each value: whether the file has JSON there, not a string
  std::vector<int64_t> integers;  ///< the values, if all of them are whole numbers
};

/// A row for each event of a trace, in the file's order.
struct EventTable {
  std::vector<int64_t> start_us;
  std::vector<int64_t> duration_us;
  std::vector<int32_t> runs;
  std::vector<EventColumn> columns;  ///< cat, pid, tid, ph, name, and then args_KEY for each arg
  std::vector<Note> notes;
};

EventTable read_event_table(const Path& path, const ReadOptions& options = {});

/// The run of each event, from 0 in the order in which runs start. The events may come in any order.
std::vector<int32_t> number_runs(const Events& events, bool file_is_cut);

}  // namespace ortprof
