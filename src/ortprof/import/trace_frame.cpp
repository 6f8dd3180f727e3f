#include "ortprof/import/trace_frame.hpp"

#include "ortprof/base/fail.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/import/json_text.hpp"
#include "ortprof/import/limits.hpp"
#include "ortprof/profile/size_limits.hpp"

namespace ortprof {
namespace {

[[noreturn]] void refuse_other_file(std::string_view start) {
  // An ONNX file starts with its IR version, protobuf field 1.
  if (start.starts_with('\x08') || (start.size() > 8 && start.substr(4, 4) == "ORTM")) {
    fail("this is a model, not a trace. To profile it, use ortprof run.");
  }
  fail(
      "this is not a trace from ONNX Runtime's profiler, which is a JSON array of events. To record one, use "
      "ortprof run MODEL --save-trace FILE, or set enable_profiling on the SessionOptions.");
}

[[noreturn]] void refuse_empty_file() {
  fail(
      "the file is empty. ONNX Runtime writes a trace only when profiling ends, so its process was probably "
      "killed "
      "or is still running. Call end_profiling() before the process exits.");
}

}  // namespace

bool TraceFrame::read_start(std::string_view& text, bool last) {
  constexpr size_t kEnoughToTell = 256;
  const std::string_view start = skip_blanks(text.starts_with("\xef\xbb\xbf") ? text.substr(3) : text);
  if (start.size() < kEnoughToTell && !last) return false;
  if (start.empty()) refuse_empty_file();
  outline_.crlf = start.starts_with("[\r\n");
  in_array_ = start.starts_with('[');
  in_object_ = start.starts_with('{') && !starts_like_event(start);
  if (!in_array_ && !start.starts_with('{')) refuse_other_file(text);
  text = start.substr(in_array_ || in_object_ ? 1 : 0);
  state_ = in_object_ ? State::kMembers : State::kEvents;
  return true;
}

bool TraceFrame::read_member(std::string_view& text, bool last) {
  text.remove_prefix(std::min(text.find_first_not_of(", \t\r\n"), text.size()));
  if (text.starts_with('}')) {
    if (!in_array_) refuse_other_file("");
    text.remove_prefix(1);
    state_ = State::kEnd;
    return true;
  }
  const Extent key = measure_value(text);
  std::string_view value = skip_blanks(text.substr(key.length));
  value = value.starts_with(':') ? skip_blanks(value.substr(1)) : value;
  const std::string_view name = text.substr(0, key.length);
  if (name == R"("traceEvents")" && value.starts_with('[')) {
    text = value.substr(1);
    in_array_ = true;
    state_ = State::kEvents;
    return true;
  }
  if (name == R"("ortprof")" && value.starts_with('{')) {
    text = value;
    state_ = State::kSavedProfile;
    return false;
  }
  const Extent extent = measure_value(value);
  if (key.kind == Extent::kWhole && extent.kind == Extent::kWhole) {
    text = value.substr(extent.length);
    return true;
  }
  if (!in_array_ && (last || key.kind == Extent::kBroken || extent.kind == Extent::kBroken))
    refuse_other_file("");
  return false;
}

bool TraceFrame::read_events(std::string_view& text, bool last) {
  text = parser_.parse(text, last || before_event_, batch_);
  if (text.empty()) return false;
  if (text.starts_with(']')) {
    const std::string_view after = skip_blanks(text.substr(1));
    if (after.empty() && !last) return false;
    if (after.empty() || after.starts_with('[') || (in_object_ && (after[0] == ',' || after[0] == '}'))) {
      text = after;
      state_ = in_object_ ? State::kMembers : State::kEnd;
      return true;
    }
  }
  // The first part of an event with a raw name can look like damage.
  constexpr size_t kLongestRawEvent = size_t{1} << 16;
  const bool is_short = text.size() < kLongestRawEvent;
  if (is_short && !last) return false;
  const bool is_cut = text.starts_with('{') && measure_value(text).kind == Extent::kCut;
  if (is_cut && (is_short || !last)) return false;
  const size_t next = find_first_event(text);
  if (next == text.npos) {
    // Damage that the array's end follows is no cut.
    if (!last || !in_array_ || !(contains(text, "}\n]") || contains(text, "}\r\n]"))) return false;
    if (text.starts_with(']')) return false;
    state_ = State::kEnd;
  }
  text.remove_prefix(std::min(next, text.size()));
  ++outline_.unreadable;
  batch_.events.emplace_back().kind = EventKind::kLost;
  if (sink_.wants_args()) batch_.arg_ends.push_back(batch_.args.size());
  return true;
}

bool TraceFrame::read_end(std::string_view& text, bool last) {
  if (find_first_event(text) != text.npos) {
    fail("it holds several traces, one after another. Pass each as a file of its own, and they are merged.");
  }
  if (last) text = {};
  return false;
}

void TraceFrame::advance(bool last) {
  const size_t size = pending_.size();
  pending_.append(kTextPadding, '\0');
  std::string_view text(pending_.data(), size);
  for (bool more = true; more;) {
    switch (state_) {
      case State::kStart: more = read_start(text, last); break;
      case State::kMembers: more = read_member(text, last); break;
      case State::kEvents: more = read_events(text, last); break;
      case State::kEnd: more = read_end(text, last); break;
      case State::kSavedProfile: more = false; break;
    }
  }
  sink_.add(batch_);
  batch_.clear();
  pending_.resize(size);
  pending_.erase(0, size - text.size());
  if (state_ == State::kSavedProfile) {
    check_text_length(pending_.size());
  } else if (pending_.size() > kMaxEventBytes) {
    fail("it holds an event, or a stretch with no event, of more than {} MiB, which is ortprof's limit",
         kMaxEventBytes >> 20);
  }
}

void TraceFrame::feed(std::string_view text, bool before_event) {
  before_event_ = before_event;
  pending_.append(text);
  advance(false);
}

TraceOutline TraceFrame::finish() {
  advance(true);
  if (state_ == State::kSavedProfile) {
    pending_.resize(measure_value(pending_).length);
    outline_.saved_profile = std::move(pending_);
  } else if (state_ == State::kEvents) {
    outline_.cut = !pending_.starts_with(']') && (in_array_ || !pending_.empty());
    outline_.is_lines = !in_array_;
    outline_.cut_in_event = pending_.starts_with('{');
  }
  return std::move(outline_);
}

}  // namespace ortprof
