#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ortprof/base/enum_names.hpp"

namespace ortprof {

ORTPROF_ENUM(Key, kOp, kNode, kProvider, kShape, kModule, kKernel, kRun, kSession, kPhase, kSample)
enum class SortOrder : uint8_t { kTime, kHostTime, kCalls, kNodes, kName, kMemory };

/// How to group and show a profile.
struct View {
  std::vector<Key> by;  ///< by default the operator, after the phase where runs have several
  size_t depth = 0;     ///< levels of a module; 0 keeps all
  SortOrder sort = SortOrder::kTime;
  // These shorten tables and charts. JSON and CSV hold every row.
  size_t top = 20;  ///< 0 shows all
  std::string filter;

  std::string title;  ///< in place of the model's name, or "B against A"

  bool has(Key key) const;
  /// Whether a row is of some of the runs only: a session's, a phase's or a sample's.
  bool splits_runs() const { return has(Key::kSession) || has(Key::kPhase) || has(Key::kSample); }
  bool has_room_after(size_t rows) const { return top == 0 || rows < top; }
  /// `filter` is a part of a name or a wildcard pattern, or several joined by "|". Case is ignored.
  bool matches(std::string_view name) const;
};

bool is_key(std::string_view word);
/// "op,provider".
std::vector<Key> parse_keys(std::string_view text);
SortOrder parse_sort_order(std::string_view word);

}  // namespace ortprof
