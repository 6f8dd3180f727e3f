#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace ortprof {

enum class Key : uint8_t { kOp, kNode, kProvider, kShape, kModule, kKernel, kRun };
enum class SortOrder : uint8_t { kTime, kHostTime, kCalls, kNodes, kName };

/// How to group and show a profile.
struct View {
  std::vector<Key> by{Key::kOp};
  size_t depth = 0;  ///< levels of a module; 0 keeps all
  SortOrder sort = SortOrder::kTime;
  // These shorten tables and charts. JSON and CSV hold every row.
  size_t top = 20;  ///< 0 shows all
  std::string filter;

  bool has(Key key) const;
  bool has_room_after(size_t rows) const { return top == 0 || rows < top; }
  /// `filter` is a part of a name or a wildcard pattern, or several joined by "|". Case is ignored.
  bool matches(std::string_view name) const;
};

std::string_view to_string(Key key);
bool is_key(std::string_view word);
/// "op,provider".
std::vector<Key> parse_keys(std::string_view text);
SortOrder parse_sort_order(std::string_view word);

}  // namespace ortprof
