#include "ortprof/import/event_parser.hpp"

#include <algorithm>
#include <bit>

#include "ortprof/import/json_text.hpp"
#include "ortprof/import/ort_layout.hpp"

namespace ortprof {
namespace {

std::string_view skip_separators(std::string_view text) {
  const auto is_separator = [](char byte) {
    return byte == ',' || byte == '\n' || byte == ' ' || byte == '\r' || byte == '\t';
  };
  return {std::ranges::find_if_not(text, is_separator), text.end()};
}

bool is_in_ort_layout(std::string_view text) { return text.starts_with(R"({"cat" : )"); }

}  // namespace

/// Drops the args of a scan that failed.
std::vector<RawArg>* EventParser::restart_args(EventBatch& batch) const {
  if (!keep_args_) return nullptr;
  batch.args.resize(batch.arg_ends.empty() ? 0 : batch.arg_ends.back());
  return &batch.args;
}

EncodedEvent EventParser::add(const RawEvent& raw, EventBatch& batch) {
  const EncodedEvent encoded = encoder_.encode(raw, batch);
  encoded.append(raw.start_us, raw.duration_us, batch);
  if (keep_args_) batch.arg_ends.push_back(batch.args.size());
  return encoded;
}

size_t EventParser::scan_one(std::string_view text, bool ends_cleanly, std::vector<RawArg>* args,
                             RawEvent& raw) {
  const size_t args_before = args != nullptr ? args->size() : 0;
  raw.all_args = args;
  if (const size_t length = scan_ort_event(text, ends_cleanly, raw); length > 0) return length;
  if (args != nullptr) args->resize(args_before);
  const Extent extent = measure_value(text);
  const bool is_read =
      extent.kind == Extent::kWhole && follows_event(text.substr(extent.length), ends_cleanly) &&
      json_.scan(text.substr(0, extent.length), args, [&](const RawEvent& event) { raw = event; }) > 0;
  return is_read ? extent.length : 0;
}

bool EventParser::remember(std::string_view text, bool ends_cleanly, const EncodedEvent& encoded,
                           bool is_first) {
  const uint64_t key = uint64_t{encoded.event.label} << 32 | encoded.event.thread;
  const auto found = known_by_key_.find(key);
  const bool is_new = found == known_by_key_.end();
  // Only when an event comes again is it known to repeat, and how many others do.
  if (is_new && (is_first || bytes_left_ <= 0 || encoder_.labels_met() > most_labels_)) {
    last_ = nullptr;
    return false;
  }
  Known& known = is_new ? *(known_by_key_[key] = &known_.emplace_back()) : *found->second;
  const bool was_expected = last_ != nullptr && std::exchange(last_->next, &known) == &known;
  last_ = &known;
  // An event that keeps changing is learnt ever more rarely.
  if (!is_new && !(was_expected && std::has_single_bit(++known.failures))) return false;
  RawEvent raw;
  std::vector<RawArg> args;
  const size_t length = scan_one(text, ends_cleanly, &args, raw);
  bytes_left_ += static_cast<ptrdiff_t>(known.pattern.heap_bytes());
  known.pattern.learn(text.substr(0, length), raw, args);
  known.encoded = encoded;
  bytes_left_ -= static_cast<ptrdiff_t>(known.pattern.heap_bytes() + (is_new ? sizeof known : 0));
  return is_new;
}

std::string_view EventParser::take_repeats(std::string_view text, bool ends_cleanly, EventBatch& batch) {
  while (last_ != nullptr && last_->next != nullptr && balance_.is_positive()) {
    Known* known = last_->next;
    if (known->next != nullptr) known->next->pattern.prefetch();
    const EventPattern::Match match = known->pattern.match(text);
    if (match.length == 0) break;
    const std::string_view after = text.substr(match.length);
    const std::string_view next = skip_separators(after);
    if (!next.starts_with('{') && !follows_event(after, ends_cleanly)) break;
    const EventPattern::Changes changes = known->pattern.take_changes();
    if (changes.count > 0) encoder_.update(known->pattern, changes.args, known->encoded);
    known->encoded.append(match.start_us, match.duration_us, batch);
    known->failures = 0;
    balance_.add_repeat(changes.count);
    last_ = known;
    text = next;
  }
  return text;
}

std::string_view EventParser::parse(std::string_view text, bool ends_cleanly, EventBatch& batch) {
  text = skip_separators(text);
  balance_ = Balance(is_in_ort_layout(text), most_labels_ > 0);
  bool may_go_in_bulk = true;
  while ((text = take_repeats(skip_separators(text), ends_cleanly, batch)).starts_with('{')) {
    if (!balance_.is_positive() && may_go_in_bulk && !is_in_ort_layout(text)) {
      may_go_in_bulk = false;  // what this leaves goes one event at a time
      if (const size_t last = find_last_event(text); last != text.npos) {
        text.remove_prefix(json_.scan(text.substr(0, last), restart_args(batch),
                                      [&](const RawEvent& raw) { add(raw, batch); }));
      }
      continue;
    }
    RawEvent raw;
    const size_t length = scan_one(text, ends_cleanly, restart_args(batch), raw);
    if (length == 0) break;
    const size_t labels_before = encoder_.labels_met();
    const EncodedEvent encoded = add(raw, batch);
    const bool is_first = encoder_.labels_met() > labels_before;
    if (balance_.is_positive() && !remember(text, ends_cleanly, encoded, is_first)) balance_.add_surprise();
    text.remove_prefix(length);
  }
  last_ = nullptr;
  return text;
}

}  // namespace ortprof
