#include "ortprof/base/units.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <cstdint>

namespace ortprof {
namespace {

constexpr double kRoundsToThousand = 999.5;

std::string three_digits(double value) {
  const double size = std::abs(value);
  if (size == 0 || size >= 99.95) return fmt::format("{:.0f}", value);
  return fmt::format("{:.{}f}", value, size >= 9.995 ? 1 : size >= 0.9995 ? 2 : 3);
}

}  // namespace

TimeUnit time_unit_for(double us) {
  const double size = std::abs(us);
  if (size >= kRoundsToThousand * 1e3) return {"s", 1e6};
  if (size >= kRoundsToThousand) return {"ms", 1e3};
  if (size >= kRoundsToThousand / 1e3 || size == 0) return {"µs", 1};
  return {"ns", 1e-3};
}

std::string format_time(double us) { return format_time(us, time_unit_for(us)); }

std::string format_time(double us, TimeUnit unit) {
  return fmt::format("{} {}", three_digits(us / unit.microseconds), unit.symbol);
}

std::string format_bytes(double bytes) {
  if (bytes < kRoundsToThousand) return fmt::format("{:.0f} B", bytes);
  constexpr std::array kUnits{"kB", "MB", "GB", "TB", "PB", "EB"};
  size_t unit = 0;
  for (bytes /= 1000; bytes >= kRoundsToThousand && unit + 1 < kUnits.size(); ++unit) bytes /= 1000;
  return fmt::format("{} {}", three_digits(bytes), kUnits[unit]);
}

std::string format_count(double count) {
  if (count < 100 && count != std::round(count)) return three_digits(count);
  return fmt::format("{}", fmt::group_digits(static_cast<uint64_t>(std::llround(count))));
}

std::string format_share(double share) {
  return std::isnan(share) ? "" : fmt::format("{:.1f}%", share * 100);
}

std::string format_error(std::optional<double> error) {
  return error ? fmt::format("{:.3g}%", 100 * *error) : "";
}

}  // namespace ortprof
