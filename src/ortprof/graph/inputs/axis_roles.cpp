#include "ortprof/graph/inputs/axis_roles.hpp"

#include <algorithm>
#include <utility>

#include "ortprof/base/text.hpp"

namespace ortprof {
namespace {

bool is_cache_axis(const ModelInput& input, size_t position, size_t rank) {
  const int64_t axis = input.hints.cache_axis.value_or(-2);
  return std::cmp_equal(position, axis < 0 ? axis + static_cast<int64_t>(rank) : axis);
}

Role role_in_image(const ModelInput& input, const std::vector<Axis>& axes, size_t position) {
  const size_t rank = axes.size();
  const auto demanded = input.hints.axis_sizes.find(std::ssize(axes) - 1);
  const int64_t last_size = demanded != input.hints.axis_sizes.end() ? demanded->second : axes.back().size;
  const bool channels_last = last_size >= 1 && last_size <= 4;
  if (position == 0 && rank > 3) return Role::kBatch;
  if (position == (channels_last ? rank - 1 : rank > 3 ? 1 : 0)) return Role::kChannels;
  return position + (channels_last ? 3 : 2) >= rank ? Role::kSide : Role::kDepth;
}

}  // namespace

bool is_real_name(const std::string& symbol) { return !is_one_of(symbol, {"", "?", "None", "-1"}); }

Role role_of(const ModelInput& input, const std::vector<Axis>& axes, size_t position, bool has_cache) {
  const auto says = [&](std::initializer_list<std::string_view> words) {
    return has_word(axes[position].symbol + " " + axes[position].denotation, words);
  };
  const size_t rank = axes.size();
  const bool is_last = position + 1 == rank;
  if (input.purpose == Purpose::kCache && (says({"past"}) || is_cache_axis(input, position, rank)))
    return Role::kPast;
  const bool spans_cache = has_cache && input.purpose == Purpose::kMask && !input.named({"encoder", "cross"});
  if (spans_cache && is_last && rank >= 2) return Role::kTotal;
  if (says({"batch", "batchsize", "bs"})) return Role::kBatch;
  if (input.purpose == Purpose::kCache && rank == 5 && position == 1)
    return Role::kBatch;  // after key and value
  if (says({"channel", "channels"})) return Role::kChannels;
  if (says({"height", "width"})) return Role::kSide;
  if (input.purpose == Purpose::kAudio && is_last) return Role::kSamples;
  if (says({"encoder"}) ||
      (has_cache && position > 0 && (input.purpose == Purpose::kCache || input.named({"encoder", "cross"}))))
    return Role::kOther;
  const bool is_tokens = input.purpose == Purpose::kIndex || input.purpose == Purpose::kPositions ||
                         input.purpose == Purpose::kSegments;
  if (says({"seq", "sequence", "seqlen", "length", "len", "time", "tokens", "frames", "steps"}))
    return Role::kLength;
  if (input.hints.step_axis && rank == 3 && position < 2)
    return std::cmp_equal(position, *input.hints.step_axis) ? Role::kLength : Role::kBatch;
  if (!axes[position].symbol.empty() && input.purpose != Purpose::kImage &&
      std::ranges::count(axes, axes[position].symbol, &Axis::symbol) > 1 &&
      is_real_name(axes[position].symbol))
    return Role::kLength;  // a square matrix
  if (input.purpose == Purpose::kImage) return role_in_image(input, axes, position);
  if (input.purpose == Purpose::kState) return is_last ? Role::kOther : Role::kBatch;
  if (position == 0)
    return rank > 1 || axes[0].symbol == "N" || input.purpose == Purpose::kLengths ||
                   input.purpose == Purpose::kSetting
               ? Role::kBatch
               : Role::kLength;
  const bool is_sequence =
      is_tokens || input.purpose == Purpose::kMask || input.hints.is_convolved ? is_last : position == 1;
  return is_sequence || spans_cache ? Role::kLength : Role::kOther;
}

}  // namespace ortprof
