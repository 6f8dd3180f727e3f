#pragma once

#include <ankerl/unordered_dense.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace ortprof {

template <typename Key, typename Value>
using HashMap = ankerl::unordered_dense::map<Key, Value>;
template <typename Key>
using HashSet = ankerl::unordered_dense::set<Key>;

/// Numbers distinct values from 0, in the order in which they first come.
template <typename Value>
class Interner {
 public:
  uint32_t operator()(const Value& value) {
    const auto position = values_.insert(value).first;
    return static_cast<uint32_t>(position - values_.begin());
  }
  const Value& operator[](uint32_t id) const { return values_.values()[id]; }
  size_t size() const { return values_.size(); }

 private:
  HashSet<Value> values_;
};

}  // namespace ortprof
