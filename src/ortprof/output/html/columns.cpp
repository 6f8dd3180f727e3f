#include "ortprof/output/html/columns.hpp"

#include <cmath>

#include "ortprof/base/text.hpp"
#include "ortprof/profile/profile.hpp"

namespace ortprof {

PageJson page_value(std::string_view text) { return printable(text); }

PageJson page_value(double value) {
  if (std::abs(value) < 1e18 && value == std::trunc(value)) return static_cast<int64_t>(value);
  return static_cast<float>(value);
}

PageJson page_value(uint32_t index) { return index == kNone ? PageJson() : PageJson(index); }

PageJson page_value(const std::optional<double>& value) { return page_value(value.value_or(NAN)); }

}  // namespace ortprof
