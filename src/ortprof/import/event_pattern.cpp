#include "ortprof/import/event_pattern.hpp"

#include <algorithm>
#include <cstring>
#include <ranges>

#include "ortprof/base/interner.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/import/byte_scan.hpp"

namespace ortprof {
namespace {

using namespace byte_scan;

constexpr size_t kStretch = 64;
constexpr size_t kLongestEvent = 30'000;
constexpr size_t kMostArgs = 18;
constexpr uint64_t kMostFactors = 4000;
constexpr uint8_t kNoSlot = UINT8_MAX;
constexpr ArgSet kNamingArgs = set_of(Arg::kOp, Arg::kProvider, Arg::kIndex, Arg::kLauncher);

/// How many of the first `kCount` bytes agree. `unchecked` has a bit for each that need not.
template <size_t kCount>
[[gnu::always_inline]] inline size_t agreeing(const char* a, const char* b, uint64_t unchecked) {
  const auto agree = [=](const char* at) { return load(at) == load(b + (at - a)); };
  return static_cast<size_t>(std::countr_one(find_all<kCount>(a, agree) | unchecked));
}

/// Short texts take no branch on their size, which the random order of args would make unpredictable.
[[gnu::always_inline]] inline bool has_at(const char* at, const char* end, const char* known, size_t size,
                                          uint64_t unchecked = 0) {
  if (static_cast<ptrdiff_t>(size) > end - at) return false;
  const size_t agreed = agreeing<kStretch>(at, known, unchecked);
  if (agreed >= size) [[likely]] {
    return true;
  }
  return agreed == kStretch && std::memcmp(at + kStretch, known + kStretch, size - kStretch) == 0;
}

/// The end of the first `closing` that lies between `at` and `end`. Null if there is none, or if a byte
/// before it is not plain text.
const char* find_end(const char* at, const char* end, std::string_view closing) {
  const size_t last = closing.size() - 1;
  const auto may_start = [&](const char* next) {
    return ((load(next) == Bytes(closing.front())) & (load(next + last) == Bytes(closing.back()))) |
           (load(next) < Bytes('\t'));
  };
  for (; at + last < end; at += kStretch) {
    for (uint64_t places = find_all<kStretch>(at, may_start); places != 0; places &= places - 1) {
      const char* place = at + std::countr_zero(places);
      if (static_cast<int8_t>(*place) < '\t') return nullptr;
      if (has_at(place, end, closing.data(), closing.size())) return place + closing.size();
    }
  }
  return nullptr;
}

bool differ_only_in_numbers(std::string_view a, std::string_view b) {
  const auto is_not_digit = [](char byte) { return (byte < '0' || byte > '9') && byte != '-'; };
  return std::ranges::equal(a | std::views::filter(is_not_digit), b | std::views::filter(is_not_digit));
}

std::string_view text_of(const RawArg& arg) {
  return {arg.key.data() - 1, arg.value.data() + arg.value.size() + (arg.is_string ? 1 : 0)};
}

size_t closing_size_of(const RawArg& arg) {
  if (arg.is_string) return 1;
  return arg.value.size() - 1 - arg.value.find_last_not_of("]}, \t\r\n");
}

/// Empty unless the time is a whole number, which pandas writes as 12.0.
std::string_view digits_of(std::string_view time) {
  time = without_suffix(time, ".0");
  return time.find_first_not_of("0123456789") == time.npos ? time : "";
}

}  // namespace

bool EventPattern::choose_slots(std::span<const RawArg> args) {
  const auto all_differ = [&](const auto& value_of) {
    for (size_t at = 1; at < args.size(); ++at) {
      if (std::ranges::count(args.first(at), value_of(args[at]), value_of) > 0) return false;
    }
    return true;
  };
  // Eight bytes tell ORT's keys apart: the first, or with memory statistics those from the eighth on.
  const auto word_of = [&](const RawArg& arg) { return load_word(arg.key.data() + word_offset_); };
  if (!all_differ(word_of)) word_offset_ = 7;
  if (!all_differ(word_of)) return false;
  // Most events have the keys of the one before.
  thread_local uint64_t last_factor = 0;
  slot_factor_ = last_factor;
  for (uint64_t tries = 1; tries < kMostFactors; ++tries) {
    slots_in_use_ = 0;
    for (const RawArg& arg : args) slots_in_use_ |= 1U << slot_of(word_of(arg));
    last_factor = slot_factor_;
    if (std::popcount(slots_in_use_) == std::ssize(args)) return true;
    slot_factor_ = ankerl::unordered_dense::hash<uint64_t>()(tries);
  }
  return false;
}

uint16_t EventPattern::store(std::string_view text) {
  const size_t offset = bytes_.size();
  bytes_.insert(bytes_.end(), text.begin(), text.end());
  return static_cast<uint16_t>(offset);
}

bool EventPattern::learn_args(std::span<const RawArg> args) {
  const auto between = [&](size_t arg) {
    return std::string_view(text_of(args[arg - 1]).end(), text_of(args[arg]).begin());
  };
  const std::string_view separator = args.size() > 1 ? between(1) : "";
  if (args.size() > kMostArgs || separator.size() >= kStretch / 2 || !choose_slots(args)) return false;
  separator_size_ = static_cast<uint8_t>(separator.size());
  arg_count_ = static_cast<uint8_t>(args.size());
  for (size_t at = 0; const RawArg& arg : args) {
    const std::string_view text = text_of(arg);
    const size_t value_offset = separator.size() + text.size() - arg.value.size() - (arg.is_string ? 2 : 0);
    if ((at++ > 0 && between(at - 1) != separator) || value_offset >= kStretch) return false;
    const size_t slot = slot_of(load_word(arg.key.data() + word_offset_));
    const Arg known = arg_in_slot_[slot] = kArgKeys.find(arg.key);
    // Of two keys with one meaning the later counts, and their order changes.
    const uint8_t earlier =
        std::exchange(slot_of_arg_[static_cast<size_t>(known)], static_cast<uint8_t>(slot));
    if (earlier != kNoSlot && known != Arg::kOther) return false;
    const size_t closing_size = closing_size_of(arg);
    const bool may_change = (set_of(known) & kNamingArgs) == 0 && closing_size < kStretch;
    const size_t room = may_change ? std::min<size_t>(8 + arg.value.size() / 4, 64) : 0;
    const size_t size = separator.size() + text.size();
    sizes_[slot] = static_cast<uint16_t>(size);
    members_[slot] = {store(separator), static_cast<uint16_t>(size + room),
                      static_cast<uint8_t>(value_offset),
                      static_cast<uint8_t>(may_change ? closing_size : 0)};
    store(text);
    bytes_.resize(bytes_.size() + room);
    args_size_ += size;
  }
  return true;
}

void EventPattern::learn(std::string_view text, const RawEvent& event, std::span<const RawArg> args) {
  *this = {};
  slot_of_arg_.fill(kNoSlot);
  std::array<std::pair<std::string_view, Gap>, 4> gaps{{{digits_of(event.start_text), Gap::kStart},
                                                        {digits_of(event.duration_text), Gap::kDuration},
                                                        {{text.end(), text.end()}, Gap::kEnd},
                                                        {{text.end(), text.end()}, Gap::kEnd}}};
  if (text.size() > kLongestEvent || gaps[0].first.empty() || gaps[1].first.empty()) return;
  if (!args.empty()) gaps[2] = {{text_of(args.front()).begin(), text_of(args.back()).end()}, Gap::kArgs};
  std::ranges::sort(gaps, {}, [](const auto& gap) { return gap.first.data(); });
  bytes_.reserve(text.size() * 5 / 4 + kTextPadding + 8 * args.size());
  bool is_usable = learn_args(args);
  const char* at = text.data();
  for (size_t part = 0; const auto& [gap, kind] : gaps) {
    is_usable &= at <= gap.data() && (kind != Gap::kArgs || gap.data() - text.data() >= separator_size_);
    if (!is_usable) break;
    fixed_[part++] = {store({at, gap.data()}), static_cast<uint16_t>(gap.data() - at), kind};
    at = gap.data() + gap.size();
  }
  bytes_.resize(bytes_.size() + kTextPadding);
  if (!is_usable) *this = {};
}

[[gnu::noinline, gnu::flatten]] bool EventPattern::take_new_value(size_t slot, const char* at,
                                                                  const char* end, uint64_t unchecked) {
  const Member& member = members_[slot];
  char* known = bytes_.data() + member.offset;
  const size_t opened = member.value_offset + 1;
  if (member.closing_size == 0 || !has_at(at, end, known, opened, unchecked)) return false;
  const char* value_end = find_end(at + opened, at + std::min<ptrdiff_t>(member.capacity, end - at),
                                   {known + sizes_[slot] - member.closing_size, member.closing_size});
  if (value_end == nullptr || value_end[-2] == '\\') return false;
  const auto size = static_cast<uint16_t>(value_end - at);
  // Damage could pass for another value. The pool's statistics are too long to check, and no time rests on
  // them.
  const Arg arg = arg_in_slot_[slot];
  const bool is_unread = arg == Arg::kPool || (arg == Arg::kOther && known[opened - 1] == '"');
  if (!is_unread && !differ_only_in_numbers({known + opened, known + sizes_[slot]}, {at + opened, value_end}))
    return false;
  std::memcpy(known + opened, at + opened, size - opened);
  args_size_ = args_size_ + size - std::exchange(sizes_[slot], size);
  changes_.args |= set_of(arg);
  ++changes_.count;
  return true;
}

[[gnu::always_inline]] inline const char* EventPattern::match_args(const char* at, const char* end) {
  // What stands before the first arg is no separator, and is checked already.
  uint64_t unchecked = (uint64_t{1} << separator_size_) - 1;
  const char* start = at -= separator_size_;
  const size_t to_word = separator_size_ + 1 + word_offset_;
  const char* known = bytes_.data();
  uint32_t seen = 0;
  for (size_t left = arg_count_; left > 0; --left, unchecked = 0) {
    // Each arg waits for the size of the one before, so this step sets the pace of the whole reader.
    const size_t slot = slot_of(load_word(at + to_word));
    if (!has_at(at, end, known + members_[slot].offset, sizes_[slot], unchecked) &&
        !take_new_value(slot, at, end, unchecked))
      return nullptr;
    at += sizes_[slot];
    seen |= 1U << slot;
  }
  // The same as `at`, but the processor need not wait for the loop to know it.
  return seen == slots_in_use_ ? start + args_size_ : nullptr;
}

[[gnu::flatten]] EventPattern::Match EventPattern::match(std::string_view text) {
  if (bytes_.empty()) return {};
  int64_t start_us = 0;
  int64_t duration_us = 0;
  Cursor in(text);
#pragma GCC unroll 4
  for (const Fixed& fixed : fixed_) {
    const char* known = bytes_.data() + fixed.offset;
    const bool is_short = fixed.size <= Bytes::size && fixed.size <= in.end - in.at;
    if (is_short ? agreeing<Bytes::size>(in.at, known, 0) < fixed.size
                 : !has_at(in.at, in.end, known, fixed.size))
      return {};
    in.at += fixed.size;
    if (fixed.then == Gap::kEnd) break;
    if (fixed.then == Gap::kArgs) {
      in.at = match_args(in.at, in.end);
      if (in.at == nullptr) return {};
    } else if (fixed.then == Gap::kStart ? !in.take_number(start_us) : !in.take_number(duration_us)) {
      return {};
    }
  }
  return {static_cast<size_t>(in.at - text.data()), start_us, duration_us};
}

std::string_view EventPattern::operator[](Arg arg) const {
  const uint8_t slot = slot_of_arg_[static_cast<size_t>(arg)];
  if (slot == kNoSlot) return {};
  const Member& member = members_[slot];
  const std::string_view value =
      std::string_view(bytes_.data() + member.offset, sizes_[slot]).substr(member.value_offset);
  return value.starts_with('"') ? value.substr(1, value.size() - 2) : value;
}

}  // namespace ortprof
