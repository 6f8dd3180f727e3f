#include "ortprof/import/ort_layout.hpp"

#include <experimental/simd>

#include <cstring>

#include "ortprof/import/json_text.hpp"

namespace ortprof {
namespace {

namespace simd = std::experimental;
using Bytes = simd::native_simd<char>;

Bytes load(const char* at) { return {at, simd::element_aligned}; }

/// Never moves past `end`, but may look into the padding there.
class Cursor {
 public:
  explicit Cursor(std::string_view text) : at_(text.data()), end_(at_ + text.size()) {}
  const char* position() const { return at_; }
  std::string_view since(const char* start) const { return {start, at_}; }
  std::string_view rest() const { return {at_, end_}; }

  template <size_t N>
  bool sees(const char (&literal)[N]) const {
    return std::memcmp(at_, literal, N - 1) == 0 && at_ + (N - 1) <= end_;
  }

  template <size_t N>
  bool take(const char (&literal)[N]) {
    if (!sees(literal)) return false;
    at_ += N - 1;
    return true;
  }

  /// Moves to the first byte for which `matches(its address)` holds.
  [[gnu::always_inline]] bool seek(const auto& matches) {
    for (const char* next = at_; next < end_; next += Bytes::size()) {
      if (const auto found = matches(next); simd::any_of(found)) {
        at_ = std::min(next + simd::find_first_set(found), end_);
        return at_ < end_;
      }
    }
    return false;
  }

  [[gnu::always_inline]] bool seek_byte(char byte) {
    return seek([=](const char* at) { return load(at) == byte; });
  }

  [[gnu::always_inline]] bool take_until(char byte, std::string_view& taken) {
    const char* start = at_;
    if (!seek_byte(byte)) return false;
    taken = since(start);
    return true;
  }

  bool take_number(int64_t& number) {
    constexpr ptrdiff_t kMaxDigits = 16;
    const char* start = at_;
    uint64_t value = 0;
    for (; at_ < end_ && *at_ >= '0' && *at_ <= '9'; ++at_)
      value = value * 10 + static_cast<uint64_t>(*at_ - '0');
    number = static_cast<int64_t>(value);
    return at_ > start && at_ - start <= kMaxDigits;
  }

 private:
  const char* at_;
  const char* end_;
};

bool scan_header(Cursor& in, RawEvent& event) {
  return in.take(R"({"cat" : ")") && in.take_until('"', event.category) && in.take(R"(","pid" :)") &&
         in.take_until(',', event.pid) && in.take(R"(,"tid" :)") && in.take_until(',', event.tid) &&
         in.take(R"(,"dur" :)") && in.take_number(event.duration_us) && in.take(R"(,"ts" :)") &&
         in.take_number(event.start_us) && in.take(R"(,"ph" : "X","name" :")");
}

/// A kernel's `parent_name` is as raw as a node's name, so only what follows a quote ends a string.
bool scan_string(Cursor& in, std::string_view& value) {
  const char* start = in.position();
  while (in.seek_byte('"')) {
    value = in.since(start);
    in.take("\"");
    if (in.sees(",\"") || in.sees("}}")) return true;
  }
  return false;
}

/// Knows the ends of the two nested values that ORT writes. Any other is left to the JSON parser.
bool scan_nested(Cursor& in, std::string_view& value) {
  const char* start = in.position();
  bool closed = false;
  if (in.sees("[{\"")) {  // [{"float":[1,2]},{"int64":[]}], once with a comma before the end
    closed = in.seek([](const char* at) {
      return load(at) == '}' && (load(at + 1) == ']' || load(at + 2) == ']');
    }) && (in.take("}]") || in.take("},]"));
  } else if (in.sees("[")) {
    closed = in.take("[]");
  } else if (in.sees(R"({"main_thread": {)")) {  // ..., "sub_threads": {"1": {...},"2": {...}}}
    closed = in.seek([](const char* at) { return load(at) == '}' && load(at + 1) == '}'; }) &&
             (in.position()[-1] == '{' ? in.take("}}") : in.take("}}}"));
  }
  value = in.since(start);
  return closed;
}

bool scan_args(Cursor& in, RawEvent& event) {
  if (in.take("}}")) return true;
  do {
    RawArg arg{};
    if (!in.take("\"") || !in.take_until('"', arg.key) || !in.take("\" : ")) return false;
    arg.is_string = in.take("\"");
    if (!(arg.is_string ? scan_string(in, arg.value) : scan_nested(in, arg.value))) return false;
    event.set_arg(arg);
  } while (in.take(","));
  return in.take("}}");
}

}  // namespace

[[gnu::flatten]] size_t scan_ort_event(std::string_view text, bool ends_file, RawEvent& event) {
  Cursor in(text);
  if (!scan_header(in, event)) return 0;
  event.phase = "X";
  const char* name = in.position();
  // A raw name may hold quotes, and even the text that ends a name.
  for (int tries = 0; tries < 8 && in.seek_byte('"'); in.take("\"")) {
    Cursor args = in;
    if (args.take(R"(","args" : {)")) {
      event.name = in.since(name);
      if (scan_args(args, event) && (args.sees(",\n") || follows_event(args.rest(), ends_file)))
        return args.since(text.data()).size();
      // In a real name's wake, what failed was the args, and the next match belongs to another event.
      if (event.category != "Node" || event.name.ends_with("_kernel_time")) return 0;
      ++tries;
    } else if (in.sees(R"("cat" : ")") && in.position()[-1] == '{' && in.position()[-2] == '\n') {
      return 0;  // this event lost its end
    }
  }
  return 0;
}

}  // namespace ortprof
