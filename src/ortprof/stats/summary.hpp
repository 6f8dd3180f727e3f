#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "ortprof/stats/figures.hpp"

namespace ortprof {

/// Interpolates between neighbours, as NumPy does. Reorders `values`. Zero if there are none.
double quantile(std::span<double> values, double fraction);
double median(std::vector<double> values);
/// Of `count` values, of which those missing from `present` are zero. Reorders `present`.
double median_with_zeros(std::vector<float>& present, size_t count);
/// The mean that the values would have if each were the median of its stratum. Unlike a median it sees a
/// change in any stratum, and unlike a mean it does not see a pause. With no `strata`, all are in one.
/// `weights`, if there are any, take the place of the strata's sizes.
double stratified_median(std::span<const double> values, std::span<const uint32_t> strata,
                         std::span<const double> weights = {});
double mean(std::span<const double> values);
double variance(std::span<const double> values);
Summary summarize(std::vector<double> values);
/// Each value counts as often as its weight says, though `count` stays their number.
Summary summarize(std::vector<double> values, std::span<const double> weights);

}  // namespace ortprof
