#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

namespace ortprof {

/// The scanners may read, and ignore, this many bytes past the end of their text.
inline constexpr size_t kTextPadding = 128;

inline uint64_t load_word(const char* at) {
  uint64_t word = 0;
  std::memcpy(&word, at, sizeof word);
  return word;
}

struct RawArg {
  std::string_view key;
  std::string_view value;  ///< a string's body, or else JSON
  bool is_string;
};

/// The args that a profile needs.
enum class Arg : uint8_t {
  kOther,
  kOp,
  kProvider,
  kIndex,
  kLauncher,
  kInputs,
  kOutputs,
  kPool,
  kBytesInUse,
  kPeakBytes,
  kHeldBytes,
  kBytesAdded,
  kCount
};

using ArgSet = uint32_t;
constexpr ArgSet set_of(auto... args) { return ((ArgSet{1} << static_cast<unsigned>(args)) | ...); }

/// Tells an arg by its key without a branch. ORT writes args in a random order, so a branch would be
/// mispredicted at nearly every one.
class ArgKeys {
 public:
  consteval ArgKeys() {
    for (const auto& [key, arg] : kKeys) {
      const Entry entry{word_at(key, 0), word_at(key, key.size() - 7), key.size(), arg};
      if (entries_[slot_of(entry.first, entry.size)].size != 0) throw "two keys share a slot";
      entries_[slot_of(entry.first, entry.size)] = entry;
    }
  }

  /// `key` lies inside an event, before its closing quote, which makes "op_name" a whole word.
  Arg find(std::string_view key) const {
    const uint64_t first = load_word(key.data());
    const uint64_t last = load_word(key.data() + key.size() - 7);
    const Entry& entry = entries_[slot_of(first, key.size())];
    const bool is_equal = ((entry.first ^ first) | (entry.last ^ last) | (entry.size ^ key.size())) == 0;
    return static_cast<Arg>(static_cast<unsigned>(entry.arg) * static_cast<unsigned>(is_equal));
  }

 private:
  struct Entry {
    uint64_t first = 0;  ///< 8 bytes
    uint64_t last = 0;
    size_t size = 0;
    Arg arg = Arg::kOther;
  };

  static constexpr auto kKeys = std::to_array<std::pair<std::string_view, Arg>>({
      {"op_name", Arg::kOp},
      {"ort_op_name", Arg::kOp},
      {"provider", Arg::kProvider},
      {"node_index", Arg::kIndex},
      {"graph_index", Arg::kIndex},
      {"parent_name", Arg::kLauncher},
      {"ort_event_name", Arg::kLauncher},
      {"input_type_shape", Arg::kInputs},
      {"output_type_shape", Arg::kOutputs},
      {"thread_scheduling_stats", Arg::kPool},
      {"mem_bytes_in_use", Arg::kBytesInUse},
      {"mem_in_use_peak", Arg::kPeakBytes},
      {"mem_arena_held", Arg::kHeldBytes},
      {"mem_in_use_delta", Arg::kBytesAdded},
  });

  /// Any odd factor that keeps the keys apart will do, and the constructor checks that.
  static constexpr size_t slot_of(uint64_t first, size_t size) {
    return (first + size) * 0x9e3779f57f4a7c51 >> 58;
  }

  static constexpr uint64_t word_at(std::string_view key, size_t start) {
    std::array<char, 8> bytes{};
    bytes.back() = '"';
    key.copy(bytes.data(), bytes.size(), start);
    return std::bit_cast<uint64_t>(bytes);
  }

  std::array<Entry, 64> entries_;
};
inline constexpr ArgKeys kArgKeys;

/// One event as views of the file's bytes. Strings have lost their quotes, but keep their escapes.
struct RawEvent {
  std::string_view category, phase, name, pid, tid;
  int64_t start_us = 0;
  int64_t duration_us = -1;  ///< negative if either time is missing
  std::string_view start_text, duration_text;
  std::array<std::string_view, static_cast<size_t>(Arg::kCount)> args;

  /// If set, receives every arg.
  std::vector<RawArg>* all_args = nullptr;

  std::string_view operator[](Arg arg) const { return args[static_cast<size_t>(arg)]; }

  void set_arg(const RawArg& arg) {
    args[static_cast<size_t>(kArgKeys.find(arg.key))] = arg.value;
    if (all_args != nullptr) [[unlikely]] {
      all_args->push_back(arg);
    }
  }
};

}  // namespace ortprof
