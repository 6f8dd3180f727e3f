#include "ortprof/import/event_encoder.hpp"

#include "ortprof/import/json_text.hpp"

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

void EventEncoder::encode_args(const auto& args, ArgSet changed, EncodedEvent& encoded) {
  Event& event = encoded.event;
  if (changed & set_of(Arg::kPool)) event.pool = pool_use(args[Arg::kPool]);
  if (changed & set_of(Arg::kBytesInUse))
    event.packed_bytes_in_use = Event::pack_bytes(byte_count(args[Arg::kBytesInUse]));
  if (event.kind != EventKind::kNode) return;
  if (changed & set_of(Arg::kInputs, Arg::kOutputs)) {
    const std::string_view inputs = args[Arg::kInputs];
    const std::string_view outputs = args[Arg::kOutputs];
    event.shapes = look_up(shapes_, fingerprint(inputs, outputs),
                           [&](uint64_t key) { return dictionary_.add_shapes(key, inputs, outputs); });
  }
  if ((changed & set_of(Arg::kPeakBytes, Arg::kHeldBytes, Arg::kBytesAdded)) &&
      !args[Arg::kPeakBytes].empty()) {
    const int64_t peak = byte_count(args[Arg::kPeakBytes]);
    encoded.arena = {
        .provider = fingerprint(args[Arg::kProvider]),
        .peak_bytes = peak,
        .held_bytes = byte_count(args[Arg::kHeldBytes]),
        .label = event.label,
        .bytes_added = args[Arg::kBytesAdded].empty() ? peak : byte_count(args[Arg::kBytesAdded])};
  }
}

[[gnu::flatten]] EncodedEvent EventEncoder::encode(const RawEvent& raw, EventBatch& batch) {
  const KnownLabel label =
      look_up(labels_,
              fingerprint(raw.category, raw.phase, raw.name, raw[Arg::kOp], raw[Arg::kProvider],
                          raw[Arg::kIndex], raw[Arg::kLauncher]),
              [&](uint64_t key) { return KnownLabel{dictionary_.add_label(key, raw), classify(raw)}; });
  const uint32_t thread = look_up(threads_, fingerprint(raw.pid, raw.tid),
                                  [&](uint64_t key) { return dictionary_.add_thread(key, raw); });
  EncodedEvent encoded{{.kind = label.kind, .label = label.id, .thread = thread}};
  encode_args(raw, ~ArgSet{0}, encoded);
  // With one thread the statistics are there, but empty.
  if (label.kind == EventKind::kNode && batch.pool_threads <= 1 && raw[Arg::kPool].data() != nullptr)
    batch.pool_threads = count_pool_threads(raw[Arg::kPool]);
  return encoded;
}

[[gnu::flatten]] void EventEncoder::update(const EventPattern& pattern, ArgSet changed,
                                           EncodedEvent& encoded) {
  encode_args(pattern, changed, encoded);
}

}  // namespace ortprof
