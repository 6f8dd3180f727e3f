#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace ortprof {

struct TimeUnit {
  std::string_view symbol;
  double microseconds;
};

/// The unit in which `us` reads between 1 and 1000.
TimeUnit time_unit_for(double us);

/// Three significant digits: "1.23 ms".
std::string format_time(double us);
std::string format_time(double us, TimeUnit unit);
/// "12.3 MB", in powers of 1000.
std::string format_bytes(double bytes);
/// "12,345", or three significant digits for a fraction.
std::string format_count(double count);
/// "12.3%" for 0.123, and "" for NaN.
std::string format_share(double share);

/// "0.0123%", or "" for none.
std::string format_error(std::optional<double> error);

}  // namespace ortprof
