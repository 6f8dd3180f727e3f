#include "ortprof/import/event_table.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/base/watcher.hpp"
#include "ortprof/import/event_reader.hpp"
#include "ortprof/import/json_text.hpp"
#include "ortprof/import/open_trace.hpp"
#include "ortprof/import/run_index.hpp"

namespace ortprof {
namespace {

/// As in the Dictionary, equal fingerprints are taken for equal text.
uint64_t fingerprint(std::string_view text) {
  return ankerl::unordered_dense::hash<std::string_view>()(text);
}

std::string valid_utf8(std::string text) {
  if (std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; })) return text;
  using nlohmann::json;
  return json::parse(json(text).dump(-1, ' ', false, json::error_handler_t::replace));
}

class ColumnBuilder {
 public:
  explicit ColumnBuilder(std::string name) { column.name = std::move(name); }

  int32_t code_of(std::string_view value, bool is_json = false) {
    const uint32_t code = codes_(fingerprint(value));
    if (code == column.values.size()) {
      column.values.emplace_back(value);
      column.is_json.push_back(is_json);
    }
    return static_cast<int32_t>(code);
  }

  void set(size_t row, int32_t code) {
    if (column.codes.size() < row) column.codes.resize(row, kAbsent);
    if (column.codes.size() == row) column.codes.push_back(code);
  }

  /// `decode` changes a value into text, and returns whether it had to. Two values may then be equal.
  EventColumn finish(size_t rows, const auto& decode) && {
    check_interrupt();
    column.codes.resize(rows, kAbsent);
    bool changed = false;
    for (size_t code = 0; code < column.values.size(); ++code)
      changed |= decode(column.values[code], column.is_json[code]);
    if (changed) merge_equal_values();
    find_integers();
    return std::move(column);
  }

  EventColumn column;

 private:
  void merge_equal_values() {
    const std::vector<std::string> values = std::exchange(column.values, {});
    const std::vector<bool> is_json = std::exchange(column.is_json, {});
    codes_ = {};
    std::vector<int32_t> merged(values.size());
    for (size_t code = 0; code < values.size(); ++code) merged[code] = code_of(values[code], is_json[code]);
    for (int32_t& code : column.codes) code = code == kAbsent ? code : merged[static_cast<size_t>(code)];
  }

  void find_integers() {
    for (const std::string& value : column.values) {
      const std::optional<int64_t> number = parse_number<int64_t>(value);
      if (!number) return column.integers.clear();
      column.integers.push_back(*number);
    }
  }

  Interner<uint64_t> codes_;
};

class TableBuilder final : public EventSink {
 public:
  bool wants_args() const override { return true; }

  void add(const EventBatch& batch) override {
    for (size_t at = 0, arg = 0; at < batch.events.size(); arg = batch.arg_ends[at++]) {
      if (batch.events[at].kind == EventKind::kLost) {
        ++lost_;
        continue;
      }
      for (; arg < batch.arg_ends[at]; ++arg) {
        const auto& [key, value, is_string] = batch.args[arg];
        ColumnBuilder& column = column_for(key);
        column.set(events_.size(), column.code_of(value, !is_string));
      }
      events_.push_back(batch.events[at]);
    }
  }

  EventTable finish(const Dictionary& dictionary, const TraceOutline& outline, bool raw_names) {
    if (outline.saved_profile) fail("it is a saved profile, which does not hold every event. Name a trace.");
    if (events_.empty()) fail("it holds no event of ONNX Runtime's profiler.");
    EventTable table{.runs = number_runs(events_, outline.cut)};
    table.start_us.reserve(events_.size());
    table.duration_us.reserve(events_.size());
    for (const Event& event : events_) {
      table.start_us.push_back(event.start_us);
      table.duration_us.push_back(event.duration_us);
    }
    const auto label = [](const Event& event) -> size_t { return event.label; };
    const auto thread = [](const Event& event) -> size_t { return event.thread; };
    table.columns.push_back(spread("cat", dictionary.labels, &Label::category, label));
    table.columns.push_back(spread("pid", dictionary.threads, &ThreadName::pid, thread));
    table.columns.push_back(spread("tid", dictionary.threads, &ThreadName::tid, thread));
    table.columns.push_back(spread("ph", dictionary.labels, &Label::phase, label));
    table.columns.push_back(spread("name", dictionary.labels, &Label::name, label));
    add_args(raw_names, table);
    add_notes(outline, table);
    return table;
  }

 private:
  ColumnBuilder& column_for(std::string_view key) {
    const uint32_t id = keys_(fingerprint(key));
    if (id == kMaxEventArgs) refuse_distinct(kMaxEventArgs, "args");
    return id < args_.size() ? args_[id] : args_.emplace_back("args_" + valid_utf8(std::string(key)));
  }

  /// A column of what the dictionary holds. It numbers its entries as the threads met them, so the
  /// codes are given anew, by first row.
  EventColumn spread(const char* name, const auto& entries, auto member, const auto& entry_of) const {
    ColumnBuilder builder(name);
    builder.column.codes.reserve(events_.size());
    std::vector<int32_t> codes(entries.size(), kAbsent);
    for (const Event& event : events_) {
      const size_t entry = entry_of(event);
      if (const std::string& text = entries[entry].*member; codes[entry] == kAbsent && !text.empty())
        codes[entry] = builder.code_of(valid_utf8(text));
      builder.column.codes.push_back(codes[entry]);
    }
    return std::move(builder).finish(events_.size(), [](const std::string&, bool) { return false; });
  }

  void add_args(bool raw_names, EventTable& table) {
    const auto decode = [&](std::string& value, bool is_json) {
      const auto is_plain = [](unsigned char byte) { return byte < 0x80 && byte != '\\'; };
      const bool has_stray_comma = is_json && value.ends_with("},]");
      if (has_stray_comma) value.erase(value.size() - 2, 1);
      // Counting vectorises, and searching does not.
      if (std::ranges::count_if(value, is_plain) == std::ssize(value)) return has_stray_comma;
      value = valid_utf8(is_json || raw_names ? value : unescape(value).value_or(value));
      return true;
    };
    for (ColumnBuilder& arg : args_) table.columns.push_back(std::move(arg).finish(events_.size(), decode));
  }

  void add_notes(const TraceOutline& outline, EventTable& table) const {
    size_t strays = 0;
    for (size_t row = 0; const Event& event : events_)
      strays += table.runs[row++] == kAbsent && event.kind == EventKind::kNode ? 1 : 0;
    if (outline.cut)
      table.notes.push_back({NoteCode::kTruncated, "The trace is cut off, and all that followed is lost."});
    if (lost_ > 0) {
      table.notes.push_back(
          {NoteCode::kRepaired,
           fmt::format("The trace is damaged in {}, and lost events there.", count_of(lost_, "place"))});
    }
    if (strays > 0) {
      table.notes.push_back(
          {NoteCode::kIncompleteRuns, fmt::format("The trace ends during a run, which leaves {} with no run.",
                                                  count_of(strays, "node event"))});
    }
  }

  Events events_;
  std::vector<ColumnBuilder> args_;
  Interner<uint64_t> keys_;
  size_t lost_ = 0;
};

}  // namespace

std::vector<int32_t> number_runs(const Events& events, bool file_is_cut) {
  size_t threads = 0;
  for (const Event& event : events) threads = std::max<size_t>(threads, event.thread + 1);
  RunIndex index(events, threads, {}, INT64_MAX);
  std::vector<uint32_t> runs(events.size(), kNone);
  std::vector<std::vector<uint32_t>> runs_of_thread(threads);
  for (size_t row = events.size(); row-- > 0;) {
    if (events[row].kind == EventKind::kRun)
      runs_of_thread[events[row].thread].push_back(runs[row] = index.pop_last_event());
  }
  for (std::vector<uint32_t>& own : runs_of_thread) std::ranges::sort(own);

  const auto run_of = [&](const Event& event) {
    // A device may lag behind the run that gave it work.
    if (event.kind == EventKind::kDevice) return index.started_by(event.start_us);
    const std::vector<uint32_t>& own = runs_of_thread[event.thread];
    const auto start = static_cast<double>(event.start_us);
    const auto after =
        std::ranges::upper_bound(own, start, {}, [&](uint32_t run) { return index.runs[run].start_us; });
    if (after == own.begin()) return index.adopt(event, file_is_cut);
    const Run& run = index.runs[after[-1]];
    return start <= run.start_us + run.duration_us + 1 ? after[-1] : kNone;
  };
  std::vector<int32_t> numbers;
  numbers.reserve(events.size());
  static_assert(static_cast<int32_t>(kNone) == kAbsent);
  for (const Event& event : events)
    numbers.push_back(
        static_cast<int32_t>(event.kind == EventKind::kRun ? runs[numbers.size()] : run_of(event)));
  return numbers;
}

EventTable read_event_table(const Path& path, const ReadOptions& options) {
  const std::unique_ptr<ByteSource> source = open_trace(path);
  try {
    Dictionary dictionary;
    TableBuilder builder;
    const TraceOutline outline = read_events(*source, options, dictionary, builder);
    return builder.finish(dictionary, outline, outline.raw_names || options.names == NameRule::kRaw);
  } catch (const Error& error) {
    fail("{}: {}", path.string(), error.what());
  }
}

}  // namespace ortprof
