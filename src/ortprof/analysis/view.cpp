#include "ortprof/analysis/view.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <optional>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/text.hpp"

namespace ortprof {
namespace {

/// Also by the names of the trace's own fields, as people write them in pandas.
std::optional<Key> find_key(std::string_view word) {
  if (word.starts_with("args.")) word.remove_prefix(5);
  if (word == "name") return Key::kNode;
  if (word == "op_name") return Key::kOp;
  return from_name<Key>(word);
}

}  // namespace

bool View::has(Key key) const { return std::ranges::count(by, key) > 0; }

bool View::matches(std::string_view name) const {
  if (filter.empty()) return true;
  const std::string lower = lowercase(name);
  return std::ranges::any_of(split(lowercase(filter), '|'), [&](const std::string& pattern) {
    return contains(lower, pattern) || ::fnmatch(pattern.c_str(), lower.c_str(), 0) == 0;
  });
}

bool is_key(std::string_view word) { return find_key(word).has_value(); }

std::vector<Key> parse_keys(std::string_view text) {
  std::vector<Key> keys;
  for (const std::string& word : split(text, ',')) {
    const std::optional<Key> key = find_key(trim(word));
    if (!key) fail<UsageError>("--by {}: {}", word, suggest(word, names_of<Key>()));
    if (std::ranges::count(keys, *key) == 0) keys.push_back(*key);
  }
  return keys;
}

SortOrder parse_sort_order(std::string_view word) {
  if (is_one_of(word, {"time", "share", "device", "device_us"})) return SortOrder::kTime;
  if (is_one_of(word, {"self", "self_us", "host"})) return SortOrder::kHostTime;
  if (is_one_of(word, {"calls", "calls_per_run"})) return SortOrder::kCalls;
  if (word == "nodes") return SortOrder::kNodes;
  if (word == "memory") return SortOrder::kMemory;
  if (word != "name") fail<UsageError>("--sort {}: choose time, self, calls, nodes, memory or name.", word);
  return SortOrder::kName;
}

}  // namespace ortprof
