#include "ortprof/graph/inputs/input_shapes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/interner.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/graph/inputs/axis_roles.hpp"
#include "ortprof/profile/tensor_file.hpp"
#include "ortprof/profile/tensor_shape.hpp"

namespace ortprof {
namespace {

std::string describe_axes(const std::vector<Axis>& axes) {
  std::vector<std::string> sizes;
  sizes.reserve(axes.size());
  for (const Axis& axis : axes)
    sizes.push_back(axis.size >= 0 ? std::to_string(axis.size) : axis.symbol.empty() ? "?" : axis.symbol);
  return fmt::format("[{}]", fmt::join(sizes, ", "));
}

/// One axis of one input.
struct Slot {
  const ModelInput* input;
  size_t position;
  size_t rank;
  Axis axis;
  Role role = Role::kOther;
  bool is_free = false;
  bool is_given = false;
  bool is_open() const { return axis.size < 0; }
};

class ShapeSolver {
 public:
  ShapeSolver(const std::vector<ModelInput>& inputs, const SizeGuess& guess, const PinnedSizes& pinned)
      : inputs_(inputs), guess_(guess), pinned_(pinned) {
    has_cache_ = std::ranges::count(inputs, Purpose::kCache, &ModelInput::purpose) > 0;
    for (const ModelInput& input : inputs) add_slots(input);
    for (Slot& slot : slots_) {
      if (!slot.axis.symbol.empty()) by_symbol_[slot.axis.symbol].push_back(&slot);
      if (!slot.axis.denotation.empty()) by_denotation_[slot.axis.denotation].push_back(&slot);
    }
  }

  ChosenShapes solve(const std::map<std::string, int64_t>& given_dims) {
    apply_given(given_dims);
    for (Slot& slot : slots_) apply_weights(slot);
    if (has_cache_) settle_cache();
    // A size such as "a + b" waits for its parts.
    for (const bool with_formulas : {false, true}) {
      for (Slot& slot : slots_) {
        if (!slot.is_open() || (!with_formulas && slot.axis.symbol.find_first_of("+*") != std::string::npos))
          continue;
        if (const std::optional<int64_t> size = evaluate(slot.axis.symbol)) {
          set(slot, *size);
        } else {
          set_by_guess(slot, fit_reshape(slot, size_for(slot.role)));
        }
      }
    }
    return result();
  }

 private:
  void add_slots(const ModelInput& input) {
    if (input.given_shape && !fits(*input.given_shape, input)) {
      fail("input {} must have shape {}, but {} gives {}.", input.name,
           describe_axes(input.axes.value_or(std::vector<Axis>())),
           input.files.empty() ? "--shape" : describe_file(input.files.front()),
           to_string(*input.given_shape));
    }
    const size_t rank =
        input.given_shape ? input.given_shape->size() : input.hints.rank.value_or(guess_.rank);
    const std::vector<Axis> axes = input.axes.value_or(std::vector<Axis>(rank));
    for (size_t position = 0; position < axes.size(); ++position) {
      Slot& slot = slots_.emplace_back(
          Slot{&input, position, axes.size(), axes[position], role_of(input, axes, position, has_cache_)});
      slot.is_free = slot.is_open();
      if (!is_real_name(slot.axis.symbol)) slot.axis.symbol.clear();
    }
  }

  /// Also sizes the open axes of the same name. A mask that spans a cache often bears a wrong name.
  void set(Slot& slot, int64_t size, bool given = false) {
    const bool is_first = slot.is_open();
    slot.axis.size = size;
    slot.is_given |= given;
    if (slot.axis.symbol.empty() || !is_first) return;
    for (Slot* other : by_symbol_[slot.axis.symbol]) {
      if (!other->is_open() || (other->role == Role::kTotal) != (slot.role == Role::kTotal)) continue;
      other->axis.size = size;
      other->is_given = given;
    }
  }

  void set_by_guess(Slot& slot, int64_t size) {
    const AxisId id{static_cast<size_t>(slot.input - inputs_.data()), slot.position};
    guessed_.emplace_back(id, slot.role);
    set(slot, pinned_.contains(id) ? pinned_.at(id) : size);
  }

  void apply_given(const std::map<std::string, int64_t>& given_dims) {
    for (const auto& [name, size] : given_dims) {
      std::vector<Slot*> named = by_symbol_[name];
      std::ranges::copy(by_denotation_[name], std::back_inserter(named));
      std::erase_if(named, [](const Slot* slot) { return !slot->is_free; });
      if (named.empty()) refuse_unknown_dim(name);
      const auto is_mask = [](const Slot* slot) { return slot->role == Role::kTotal; };
      if (!std::ranges::all_of(named, is_mask)) std::erase_if(named, is_mask);
      for (Slot* slot : named) set(*slot, size, true);
    }
    for (Slot& slot : slots_) {
      if (!slot.input->given_shape) continue;
      const int64_t size = (*slot.input->given_shape)[slot.position];
      if (slot.role != Role::kTotal && given_dims.contains(slot.axis.symbol) && slot.axis.size != size) {
        fail("--dim makes {} {}, but the shape of input {} makes it {}. Leave one out.", slot.axis.symbol,
             slot.axis.size, slot.input->name, size);
      }
      set(slot, size, true);
    }
  }

  [[noreturn]] void refuse_unknown_dim(const std::string& name) const {
    std::set<std::string> names;
    for (const Slot& slot : slots_) {
      if (slot.is_free && !slot.axis.symbol.empty()) names.insert(slot.axis.symbol);
    }
    if (names.empty())
      fail(
          "--dim: the model has no free dimension named {}, nor any with a name. Use --shape for one "
          "without.",
          name);
    fail("--dim: the model has no free dimension named {}. {}", name,
         suggest(name, std::vector(names.begin(), names.end())));
  }

  void apply_weights(Slot& slot) {
    const auto rank = static_cast<int64_t>(slot.rank);
    for (const auto& [axis, size] : slot.input->hints.axis_sizes) {
      if (slot.is_open() && std::cmp_equal(slot.position, axis < 0 ? axis + rank : axis)) set(slot, size);
    }
  }

  /// The size of the first sized axis in a role.
  std::optional<int64_t> known(Role role, bool fixed_too = true) const {
    const auto slot = std::ranges::find_if(slots_, [&](const Slot& other) {
      return other.role == role && !other.is_open() && (fixed_too || other.is_free);
    });
    return slot == slots_.end() ? std::nullopt : std::optional(slot->axis.size);
  }

  /// A fixed second axis may be a width, unless it counts tokens or there is nothing better.
  std::optional<int64_t> main_length() const {
    const auto trust = [](const Slot& slot) {
      if (slot.role != Role::kLength || slot.is_open()) return 0;
      const Purpose purpose = slot.input->purpose;
      return purpose == Purpose::kIndex || purpose == Purpose::kPositions ? 3
             : slot.is_free                                               ? 2
             : slot.input->rank() >= 3                                    ? 1
                                                                          : 0;
    };
    const auto best = std::ranges::max_element(slots_, {}, trust);
    const bool one_is_open = std::ranges::any_of(
        slots_, [](const Slot& slot) { return slot.role == Role::kLength && slot.is_open(); });
    return best != slots_.end() && trust(*best) > (one_is_open ? 1 : 0) ? std::optional(best->axis.size)
                                                                        : std::nullopt;
  }

  /// total = past + new. Unless told otherwise, this is one step of decoding.
  void settle_cache() {
    const std::optional<int64_t> total = known(Role::kTotal);
    std::optional<int64_t> past = known(Role::kPast);
    const int64_t fresh = main_length().value_or(total && past ? std::max<int64_t>(*total - *past, 1) : 1);
    if (!past) past = total ? std::max<int64_t>(*total - fresh, 0) : guess_.length - 1;
    for (Slot& slot : slots_) {
      if (slot.is_open() && slot.role == Role::kPast) set(slot, *past);
    }
    for (Slot& slot : slots_) {
      if (slot.is_open() && slot.role == Role::kLength) set(slot, fresh);
    }
    for (Slot& slot : slots_) {
      if (slot.is_open() && slot.role == Role::kTotal) set(slot, *past + fresh);
    }
  }

  int64_t size_for(Role role) const {
    switch (role) {
      case Role::kBatch: return known(role, false).value_or(1);
      case Role::kChannels: return 3;
      case Role::kSide: return guess_.side;
      case Role::kDepth: return std::min<int64_t>(guess_.other, 16);
      case Role::kSamples: return guess_.samples;
      case Role::kLength: return has_cache_ ? guess_.length : known(role, false).value_or(guess_.length);
      default: return guess_.other;
    }
  }

  /// Lets an input's last open axis satisfy a Reshape to a fixed size.
  int64_t fit_reshape(const Slot& slot, int64_t size) const {
    double others = 1;
    for (const Slot& other : std::span(&slot - slot.position, slot.rank)) {
      if (&other == &slot) continue;
      if (other.is_open()) return size;
      others *= static_cast<double>(other.axis.size);
    }
    if (others < 1 || others > 1e15) return size;
    const InputHints& hints = slot.input->hints;
    const auto rest = static_cast<int64_t>(others);
    if (hints.exact_elements && *hints.exact_elements % rest == 0) return *hints.exact_elements / rest;
    const int64_t step = hints.element_multiple / std::gcd(hints.element_multiple, rest);
    return (size + step - 1) / step * step;
  }

  std::optional<int64_t> size_of_name(std::string_view symbol) const {
    const auto named = by_symbol_.find(std::string(symbol));
    if (named == by_symbol_.end()) return std::nullopt;
    const auto sized = std::ranges::find(named->second, false, &Slot::is_open);
    return sized == named->second.end() ? std::nullopt : std::optional((*sized)->axis.size);
  }

  /// A sum of products of numbers and sized names.
  std::optional<int64_t> evaluate(const std::string& formula) const {
    if (formula.empty()) return std::nullopt;
    double sum = 0;
    for (const std::string& term : split(formula, '+')) {
      double product = 1;
      for (const std::string& text : split(term, '*')) {
        const std::string_view factor = trim(text);
        std::optional<int64_t> value = size_of_name(factor);
        if (!value) value = parse_number<int64_t>(factor);
        if (!value) return std::nullopt;
        product *= static_cast<double>(*value);
      }
      sum += product;
    }
    return static_cast<int64_t>(std::clamp(sum, 0.0, 1e18));
  }

  ChosenShapes result() const {
    ChosenShapes chosen{.shapes = std::vector<Dims>(inputs_.size()),
                        .past = has_cache_ ? known(Role::kPast).value_or(0) : 0,
                        .guessed = guessed_};
    chosen.batch = known(Role::kBatch, false) ? known(Role::kBatch, false) : known(Role::kBatch);
    chosen.length = main_length().value_or(known(Role::kSamples).value_or(1));
    for (const Slot& slot : slots_)
      chosen.shapes[static_cast<size_t>(slot.input - inputs_.data())].push_back(slot.axis.size);
    std::set<const ModelInput*> listed;
    for (const Slot& slot : slots_) {
      if (!slot.is_free) continue;
      const bool is_named = !slot.axis.symbol.empty();
      const bool is_first = is_named ? chosen.dims.emplace(slot.axis.symbol, slot.axis.size).second
                                     : listed.insert(slot.input).second;
      if (!is_first || slot.is_given || slot.role == Role::kTotal) continue;  // that follows from the others
      const Dims& shape = chosen.shapes[static_cast<size_t>(slot.input - inputs_.data())];
      chosen.assumed.push_back(is_named ? fmt::format("{}={}", slot.axis.symbol, slot.axis.size)
                                        : slot.input->name + "=" + to_string(shape));
    }
    return chosen;
  }

  const std::vector<ModelInput>& inputs_;
  SizeGuess guess_;
  const PinnedSizes& pinned_;
  bool has_cache_ = false;
  std::vector<Slot> slots_;
  HashMap<std::string, std::vector<Slot*>> by_symbol_, by_denotation_;
  std::vector<std::pair<AxisId, Role>> guessed_;
};

}  // namespace

bool fits(const Dims& shape, const InputDeclaration& input) {
  // ORT checks the shapes of plain tensors only.
  return !input.axes || std::ranges::equal(shape, *input.axes, [&](int64_t size, const Axis& axis) {
    return axis.size < 0 || axis.size == size || input.container != Container::kTensor;
  });
}

ChosenShapes choose_shapes(const std::vector<ModelInput>& inputs,
                           const std::map<std::string, int64_t>& given_dims, const SizeGuess& guess,
                           const PinnedSizes& pinned) {
  return ShapeSolver(inputs, guess, pinned).solve(given_dims);
}

}  // namespace ortprof
