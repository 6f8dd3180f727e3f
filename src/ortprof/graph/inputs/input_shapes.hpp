#pragma once

#include <compare>
#include <map>
#include <string>
#include <vector>

#include "ortprof/graph/inputs/axis_roles.hpp"
#include "ortprof/graph/inputs/model_input.hpp"

namespace ortprof {

/// Sizes for what nothing else settles.
struct SizeGuess {
  int64_t length;   ///< tokens, frames or steps
  int64_t side;     ///< of an image
  int64_t samples;  ///< of sound
  int64_t other;
  size_t rank;  ///< of an input that declares none
};

/// One axis of one input.
struct AxisId {
  size_t input;
  size_t position;
  auto operator<=>(const AxisId&) const = default;
};
/// Sizes that take the place of guesses.
using PinnedSizes = std::map<AxisId, int64_t>;

struct ChosenShapes {
  std::vector<Dims> shapes;
  std::map<std::string, int64_t> dims;
  std::vector<std::string> assumed;
  int64_t past = 0;    ///< tokens in the cache
  int64_t length = 1;  ///< of the main sequence; with a cache, the new tokens
  std::optional<int64_t> batch;
  std::vector<std::pair<AxisId, Role>> guessed;  ///< of those that share a name, the first
};

/// Gives each free dimension a size that agrees with the others and with `given_dims`. Fails if
/// what the user set does not fit the model.
ChosenShapes choose_shapes(const std::vector<ModelInput>& inputs,
                           const std::map<std::string, int64_t>& given_dims, const SizeGuess& guess,
                           const PinnedSizes& pinned = {});

bool fits(const Dims& shape, const InputDeclaration& input);

}  // namespace ortprof
