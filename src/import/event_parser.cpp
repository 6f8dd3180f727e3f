#include "ortprof/import/event_parser.hpp"

#include <algorithm>

#include "ortprof/base/text.hpp"
#include "ortprof/import/json_text.hpp"
#include "ortprof/import/ort_layout.hpp"

namespace ortprof {
namespace {

uint64_t fingerprint(auto... parts) {
  uint64_t sum = 0;
  // The odd factor makes the order of the parts count.
  ((sum = sum * 0x9e3779b97f4a7c15 +
          (parts.empty() ? 0 : ankerl::unordered_dense::hash<std::string_view>()(parts))),
   ...);
  return sum;
}

auto look_up(auto& known, uint64_t key, const auto& add) {
  const auto found = known.find(key);
  return found != known.end() ? found->second : known.emplace(key, add(key)).first->second;
}

std::string_view skip_separators(std::string_view text) {
  const auto is_separator = [](char byte) {
    return byte == ',' || byte == '\n' || byte == ' ' || byte == '\r' || byte == '\t';
  };
  return {std::ranges::find_if_not(text, is_separator), text.end()};
}

/// The only list in the statistics is `block_size`, with an entry for each parallel loop.
PoolUse pool_use(std::string_view statistics) {
  const size_t list = statistics.find('[');
  if (list == statistics.npos) return PoolUse::kUnknown;
  return skip_blanks(statistics.substr(list + 1)).starts_with(']') ? PoolUse::kIdle : PoolUse::kUsed;
}

/// Zero if it is not a count.
int64_t byte_count(std::string_view digits) {
  constexpr size_t kMaxDigits = 18;
  int64_t count = 0;
  for (const char digit : digits.substr(0, kMaxDigits)) {
    if (digit < '0' || digit > '9') return 0;
    count = count * 10 + (digit - '0');
  }
  return count;
}

int count_pool_threads(std::string_view statistics) {
  int threads = 1;
  for (size_t at = 0; (at = statistics.find("\"num_run\"", at)) != statistics.npos; ++at) ++threads;
  return threads;
}

}  // namespace

void EventParser::mark_arena(const RawEvent& raw, uint32_t label, EventBatch& batch) {
  const ArenaMark mark{0, byte_count(raw[Arg::kPeakBytes]), byte_count(raw[Arg::kHeldBytes]),
                       raw.start_us + raw.duration_us, label};
  const ArenaMark* last = batch.arena_marks.empty() ? nullptr : &batch.arena_marks.back();
  if (last == nullptr || last->peak_bytes != mark.peak_bytes || last->held_bytes != mark.held_bytes ||
      last->time_us > mark.time_us) {
    ArenaMark& added = batch.arena_marks.emplace_back(mark);
    added.provider = fingerprint(raw[Arg::kProvider]);
    added.bytes_added = raw[Arg::kBytesAdded].empty() ? mark.peak_bytes : byte_count(raw[Arg::kBytesAdded]);
  }
}

[[gnu::flatten]] void EventParser::add(const RawEvent& raw, EventBatch& batch) {
  const KnownLabel label =
      look_up(labels_,
              fingerprint(raw.category, raw.phase, raw.name, raw[Arg::kOp], raw[Arg::kProvider],
                          raw[Arg::kIndex], raw[Arg::kLauncher]),
              [&](uint64_t key) { return KnownLabel{dictionary_.add_label(key, raw), classify(raw)}; });
  const bool timed = raw.duration_us >= 0 && raw.duration_us < (int64_t{1} << Event::kDurationBits);
  const EventKind kind = timed || label.kind > EventKind::kDevice ? label.kind : EventKind::kLost;
  const uint32_t thread = look_up(threads_, fingerprint(raw.pid, raw.tid),
                                  [&](uint64_t key) { return dictionary_.add_thread(key, raw); });
  uint32_t shapes = 0;
  if (kind == EventKind::kNode) {
    shapes = look_up(shapes_, fingerprint(raw[Arg::kInputs], raw[Arg::kOutputs]),
                     [&](uint64_t key) { return dictionary_.add_shapes(key, raw); });
    if (batch.pool_threads == 0 && !raw[Arg::kPool].empty())
      batch.pool_threads = count_pool_threads(raw[Arg::kPool]);
    if (!raw[Arg::kPeakBytes].empty()) mark_arena(raw, label.id, batch);
  }
  const PoolUse pool = pool_use(raw[Arg::kPool]);
  const uint32_t bytes_in_use = Event::pack_bytes(byte_count(raw[Arg::kBytesInUse]));
  batch.events.emplace_back() =
      Event{raw.start_us, kind, pool, timed ? raw.duration_us : 0, label.id, shapes, thread, bytes_in_use};
  if (keep_args_) batch.arg_ends.push_back(batch.args.size());
}

/// Drops the args of a scan that failed.
std::vector<RawArg>* EventParser::restart_args(EventBatch& batch) const {
  if (!keep_args_) return nullptr;
  batch.args.resize(batch.arg_ends.empty() ? 0 : batch.arg_ends.back());
  return &batch.args;
}

size_t EventParser::parse_json(std::string_view text, EventBatch& batch) {
  return json_.scan(text, restart_args(batch), [&](const RawEvent& raw) { add(raw, batch); });
}

std::string_view EventParser::parse(std::string_view text, bool ends_cleanly, EventBatch& batch) {
  bool in_bulk = true;
  while ((text = skip_separators(text)).starts_with('{')) {
    RawEvent raw;
    raw.all_args = restart_args(batch);
    size_t length = scan_ort_event(text, ends_cleanly, raw);
    if (length > 0) {
      add(raw, batch);
    } else if (in_bulk && !text.starts_with(R"({"cat" : )")) {
      in_bulk = false;  // what this leaves goes one event at a time
      if (const size_t last = find_last_event(text); last != text.npos)
        length = parse_json(text.substr(0, last), batch);
    } else {
      const Extent extent = measure_value(text);
      if (extent.kind != Extent::kWhole || !follows_event(text.substr(extent.length), ends_cleanly) ||
          parse_json(text.substr(0, extent.length), batch) == 0)
        break;
      length = extent.length;
    }
    text.remove_prefix(length);
  }
  return text;
}

}  // namespace ortprof
