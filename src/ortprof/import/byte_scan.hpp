#pragma once

#include <xsimd/xsimd.hpp>

#include <algorithm>
#include <bit>
#include <cstring>
#include <string_view>

// Looks at many bytes of padded text at once.
namespace ortprof::byte_scan {

using Bytes = xsimd::batch<int8_t>;

inline Bytes load(const char* at) { return Bytes::load_unaligned(reinterpret_cast<const int8_t*>(at)); }

/// A bit for each of `kCount` bytes from `at` on, set where `matches(its address)` holds.
template <size_t kCount>
uint64_t find_all(const char* at, const auto& matches) {
  uint64_t bits = 0;
#pragma GCC unroll 4
  for (size_t offset = 0; offset < kCount; offset += Bytes::size)
    bits |= matches(at + offset).mask() << offset;
  return bits;
}

/// How far the next `byte` is, or 32 if it is no nearer.
inline size_t distance_to(const char* at, char byte) {
  return static_cast<size_t>(std::countr_zero(
      find_all<32>(at, [=](const char* next) { return load(next) == Bytes(byte); }) | uint64_t{1} << 32));
}

template <size_t N>
bool has(const char* at, const char (&literal)[N]) {
  return std::memcmp(at, literal, N - 1) == 0;
}

/// Never moves past `end`, but may look into the padding there.
class Cursor {
 public:
  explicit Cursor(std::string_view text) : at(text.data()), end(at + text.size()) {}

  template <size_t N>
  bool take(const char (&literal)[N]) {
    if (!has(at, literal) || at + (N - 1) > end) return false;
    at += N - 1;
    return true;
  }

  bool take_until(char byte, std::string_view& taken) {
    for (const char* next = at; next < end; next += 32) {
      const size_t distance = distance_to(next, byte);
      if (distance == 32) continue;
      taken = {at, std::min(next + distance, end)};
      at += taken.size();
      return at < end;
    }
    return false;
  }

  bool take_number(int64_t& number) {
    constexpr ptrdiff_t kMaxDigits = 16;
    const char* start = at;
    uint64_t value = 0;
    for (; at < end && *at >= '0' && *at <= '9'; ++at) value = value * 10 + static_cast<uint64_t>(*at - '0');
    number = static_cast<int64_t>(value);
    return at > start && at - start <= kMaxDigits;
  }

  bool take_number(int64_t& number, std::string_view& digits) {
    const char* start = at;
    const bool taken = take_number(number);
    digits = {start, at};
    return taken;
  }

  const char* at;
  const char* end;
};

}  // namespace ortprof::byte_scan
