#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace ortprof {

/// Both scanners may read, and ignore, this many bytes past the end of their text.
inline constexpr size_t kTextPadding = 64;

struct RawArg {
  std::string_view key;
  std::string_view value;  ///< a string's body, or else JSON
  bool is_string;
};

/// One event as views of the file's bytes. Strings have lost their quotes, but keep their escapes.
struct RawEvent {
  std::string_view category, phase, name, pid, tid;
  int64_t start_us = 0;
  int64_t duration_us = -1;  ///< negative if either time is missing

  std::string_view op, provider, index, launcher, inputs, outputs, pool;
  std::string_view bytes_in_use, peak_bytes, held_bytes;

  /// If set, receives every arg.
  std::vector<RawArg>* all_args = nullptr;

  [[gnu::always_inline]] void set_arg(const RawArg& arg) {
    const auto take = [&](std::string_view key, std::string_view& field) __attribute__((always_inline)) {
      if (arg.key == key) field = arg.value;
    };
    take("op_name", op);
    take("provider", provider);
    take("node_index", index);
    take("graph_index", index);
    take("input_type_shape", inputs);
    take("output_type_shape", outputs);
    take("thread_scheduling_stats", pool);
    take("mem_bytes_in_use", bytes_in_use);
    take("mem_in_use_peak", peak_bytes);
    take("mem_arena_held", held_bytes);
    take("parent_name", launcher);
    take("ort_event_name", launcher);
    take("ort_op_name", op);
    if (all_args != nullptr) all_args->push_back(arg);
  }
};

}  // namespace ortprof
