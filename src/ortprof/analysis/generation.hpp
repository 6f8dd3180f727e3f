#pragma once

#include <optional>
#include <vector>

#include "ortprof/profile/profile.hpp"
#include "ortprof/stats/figures.hpp"

namespace ortprof {

struct GenerationFigures {
  Summary first_token_us;  ///< with one value for each generation
  Summary token_us;        ///< of all later tokens
  double whole_us = 0;     ///< a generation of which each token takes its median
  std::optional<double> tokens_per_second;
  std::optional<double> prompt_tokens_per_second;

  /// A straight line through a token's time on a short cache and on a long one.
  struct CacheCost {
    double fixed_us = 0;
    double us_per_cached_token = 0;
    double cache_length = 0;  ///< that of the middle token
  };
  std::optional<CacheCost> cache_cost;

  struct Bandwidth {
    double bytes_per_token = 0;  ///< that the nodes read and write
    double gb_per_s = 0;
    double efficiency = 0;  ///< over the machine's, on that much data
  };
  std::optional<Bandwidth> bandwidth;
};

/// Call it once the report has its parts.
GenerationFigures sum_up_generation(const struct Report& report);

/// The median run of a phase or, with none, the time of a whole generation. There is one for each process, or
/// else for each generation.
std::vector<double> generation_replicates(const Profile& profile, std::optional<Phase> phase,
                                          bool by_process);

}  // namespace ortprof
