#include "ortprof/profile/size_limits.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "ortprof/base/encoding.hpp"
#include "ortprof/base/fail.hpp"
#include "ortprof/base/units.hpp"

namespace ortprof {
namespace {

constexpr size_t kMaxTextBytes = 256'000'000;
constexpr ptrdiff_t kMaxValues = 20'000'000;
constexpr double kMaxExpansion = 200;
constexpr double kAlwaysAllowedBytes = 256e6;
constexpr double kMaxExpandedBytes = 2e9;

/// About what `value` takes in memory once it is read. One column of a table gives all others their length.
double expanded_bytes(const nlohmann::json& value) {
  constexpr std::string_view kZstdMagicInBase64 = "KLUv/";
  constexpr size_t kHeaderLetters = 24;
  constexpr double kRowInColumns = 4;  // a whole row takes about four times its widest member
  constexpr double kBytesPerObject = 100;
  double sum = value.is_object() ? kBytesPerObject : 0;
  double longest = 0;

  for (const nlohmann::json& member : value) {
    if (member.is_structured()) sum += expanded_bytes(member);
    const auto* text = member.get_ptr<const std::string*>();
    if (text == nullptr || !text->starts_with(kZstdMagicInBase64)) continue;
    longest = std::max<double>(longest, zstd_expanded_size(base64_decode(text->substr(0, kHeaderLetters))));
  }
  return sum + longest * kRowInColumns;
}

}  // namespace

void check_text_length(size_t bytes) {
  if (bytes > kMaxTextBytes)
    fail<TooLarge>("the saved profile is longer than {}, which is ortprof's limit",
                   format_bytes(kMaxTextBytes));
}

void check_text(std::string_view text) {
  check_text_length(text.size());
  if (std::ranges::count_if(
          text, [](char letter) { return letter == ',' || letter == '[' || letter == '{'; }) > kMaxValues)
    fail<TooLarge>("the saved profile holds more than {} values, which is ortprof's limit",
                   format_count(kMaxValues));
}

void check_expansion(const nlohmann::json& saved, std::string_view text) {
  const double bytes = expanded_bytes(saved);
  if (bytes <= kAlwaysAllowedBytes) return;
  // Real times hardly compress, so a profile that holds much is large even as a compressed file.
  const double limit = std::clamp(kMaxExpansion * static_cast<double>(zstd_compress(text).size()),
                                  kAlwaysAllowedBytes, kMaxExpandedBytes);
  if (bytes > limit)
    fail<TooLarge>("the saved profile expands to {}, and ortprof's limit for one of its size is {}",
                   format_bytes(bytes), format_bytes(limit));
}

}  // namespace ortprof
