#pragma once

#include <array>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "ortprof/import/raw_event.hpp"

namespace ortprof {

/// The bytes of an event that was parsed, in any layout. Its next occurrence is compared with them,
/// which is several times as fast as parsing it. That may have other times, its args in another order,
/// and other values for the args that do not say which event it is. In shapes and sizes, only numbers may
/// differ.
class EventPattern {
 public:
  /// `event` and `args` view `text`. An event too odd for a pattern leaves one that matches nothing.
  void learn(std::string_view text, const RawEvent& event, std::span<const RawArg> args);

  struct Match {
    size_t length = 0;  ///< 0 if there is none
    int64_t start_us = 0;
    int64_t duration_us = 0;
  };
  /// With the start of `text`, which must be padded. Takes on the values of args that differ.
  Match match(std::string_view text);

  struct Changes {
    ArgSet args = 0;
    uint32_t count = 0;
  };
  /// What `match` has changed since the last call.
  Changes take_changes() { return std::exchange(changes_, {}); }
  std::string_view operator[](Arg arg) const;

  /// A model's patterns do not fit in the nearest cache.
  void prefetch() const {
    constexpr size_t kLine = 64;
    for (size_t at = 0; at < bytes_.size(); at += kLine) __builtin_prefetch(bytes_.data() + at);
    __builtin_prefetch(sizes_.data());
    for (size_t at = 0; at < kSlots; at += kLine / sizeof(Member)) __builtin_prefetch(&members_[at]);
  }

  size_t heap_bytes() const { return bytes_.capacity(); }

 private:
  static constexpr int kSlotBits = 5;
  static constexpr size_t kSlots = size_t{1} << kSlotBits;

  enum class Gap : uint8_t { kStart, kDuration, kArgs, kEnd };
  /// Bytes that never change, and what follows them.
  struct Fixed {
    uint16_t offset = 0;
    uint16_t size = 0;
    Gap then = Gap::kEnd;
  };
  /// The separator between args, then one key and its value.
  struct Member {
    uint16_t offset = 0;
    uint16_t capacity = 0;
    uint8_t value_offset = 0;
    uint8_t closing_size = 0;  ///< the quote or brackets that end the value; 0 if it may not change
  };

  size_t slot_of(uint64_t key_word) const { return key_word * slot_factor_ >> (64 - kSlotBits); }
  bool choose_slots(std::span<const RawArg> args);
  bool learn_args(std::span<const RawArg> args);
  uint16_t store(std::string_view text);
  const char* match_args(const char* at, const char* end);
  bool take_new_value(size_t slot, const char* at, const char* end, uint64_t unchecked);

  std::vector<char> bytes_;
  std::array<Fixed, 4> fixed_;
  uint64_t slot_factor_ = 0;
  uint32_t slots_in_use_ = 0;
  Changes changes_;
  size_t args_size_ = 0;
  uint8_t arg_count_ = 0;
  uint8_t separator_size_ = 0;
  uint8_t word_offset_ = 0;  ///< within a key
  std::array<uint16_t, kSlots> sizes_{};
  std::array<Member, kSlots> members_;
  std::array<Arg, kSlots> arg_in_slot_{};
  std::array<uint8_t, static_cast<size_t>(Arg::kCount)> slot_of_arg_{};
};

}  // namespace ortprof
