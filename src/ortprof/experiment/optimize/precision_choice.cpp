#include "ortprof/experiment/optimize/precision_choice.hpp"

#include <algorithm>
#include <cmath>

#include "ortprof/base/interner.hpp"

namespace ortprof {

void PrecisionChoice::add(Precision precision, const std::vector<NodeTrade>& trades, double speedup,
                          double error) {
  HashMap<std::string_view, size_t> layer_of;
  for (size_t at = 0; at < options_.size(); ++at) {
    const Layer& layer = survey_.layers[at];
    if (!applies_to(precision, layer)) continue;
    layer_of[layer.name] = at;
    for (const std::string& follower : layer.followers) layer_of[follower] = at;
  }
  std::array<double, 2> total_us{1e-9, 1e-9};
  for (const NodeTrade& trade : trades)
    total_us = {total_us[0] + trade.time_us[0], total_us[1] + trade.time_us[1]};

  std::map<size_t, Option> found;
  double squares = 0;
  for (const NodeTrade& trade : trades) {
    std::vector<size_t> layers;
    for (const std::string& node : trade.source_nodes) {
      if (layer_of.contains(node)) layers.push_back(layer_of.at(node));
    }
    for (const size_t layer : layers) {
      const auto parts = static_cast<double>(layers.size());
      Option& option = found.try_emplace(layer, Option{precision}).first->second;
      option.saved += (trade.time_us[0] / total_us[0] - trade.time_us[1] / total_us[1] / speedup) / parts;
      option.squared_error += trade.effect * trade.effect / parts;
      squares += trade.effect * trade.effect / parts;
    }
  }
  for (auto& [layer, option] : found) {
    option.squared_error *= squares > 0 ? error * error / squares : 0;
    options_[layer].push_back(option);
  }
}

std::vector<Precision> PrecisionChoice::within(double error) const {
  // A smaller gain is within the noise of the times, and not worth a longer script.
  constexpr double kLeastSaved = 2e-4;
  std::vector<Option> chosen(options_.size());
  for (double room = error * error;;) {
    std::optional<std::pair<size_t, Option>> best;
    double best_rate = 0;
    for (size_t layer = 0; layer < options_.size(); ++layer) {
      for (const Option& option : options_[layer]) {
        const double saved = option.saved - chosen[layer].saved,
                     cost = option.squared_error - chosen[layer].squared_error;
        if (const double rate = saved / std::max(cost, 1e-30);
            saved > kLeastSaved && cost <= room && rate > best_rate)
          std::tie(best, best_rate) = std::pair(std::pair(layer, option), rate);
      }
    }
    if (!best) break;
    room -= best->second.squared_error - chosen[best->first].squared_error;
    chosen[best->first] = best->second;
  }
  std::vector<Precision> precisions;
  std::ranges::transform(chosen, std::back_inserter(precisions), &Option::precision);
  if (std::ranges::count(precisions, Precision::kFloat) == std::ssize(precisions)) precisions.clear();
  return precisions;
}

}  // namespace ortprof
