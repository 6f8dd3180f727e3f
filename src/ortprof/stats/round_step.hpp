#pragma once

#include <cmath>

namespace ortprof {

/// The least of 1, 2 and 5 times a power of ten that is no less than `least`. 1 if that is not positive.
inline double round_step(double least) {
  if (!(least > 0)) return 1;
  const double power = std::pow(10, std::floor(std::log10(least)));
  for (const double factor : {1, 2, 5}) {
    if (factor * power >= least) return factor * power;
  }
  return 10 * power;
}

}  // namespace ortprof
