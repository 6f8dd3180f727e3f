#include "ortprof/record/input_options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "ortprof/base/error.hpp"
#include "ortprof/base/text.hpp"

namespace ortprof {
namespace {

constexpr size_t kMaxSweepPoints = 256;

std::optional<Dims> parse_sizes(std::string_view text, char separator) {
  Dims dims;
  if (text == "scalar" || (text.empty() && separator == ',')) return dims;
  for (const std::string& word : split(text, separator)) {
    const auto size = parse_number<int64_t>(trim(word));
    if (!size || *size < 0) return std::nullopt;
    dims.push_back(*size);
  }
  return dims;
}

/// Splits at commas, and at blanks after a bracket, but not inside brackets.
std::vector<std::string> split_items(std::string_view text) {
  std::vector<std::string> items(1);
  for (bool bracketed = false; const char letter : text) {
    bracketed = letter == '[' || (bracketed && letter != ']');
    if (!bracketed && (letter == ',' || (letter == ' ' && items.back().ends_with(']')))) {
      items.emplace_back();
    } else {
      items.back() += letter;
    }
  }
  return items;
}

/// Reads "a=1x3x8", trtexec's "a:1x3,'b:0':scalar", perf_test's "a:[1,64][1,128]", benchmark_app's
/// "a[1,64],b[1,64]", and "a=1,3,8".
void parse_shapes(const std::string& argument, std::map<std::string, std::vector<Dims>>& shapes) {
  const auto refuse = [&] {
    fail<UsageError>("--shape {}: write INPUT=1x3x224x224, with a whole number for each size.", argument);
  };
  std::vector<Dims>* list = nullptr;
  bool by_commas = false;
  for (const std::string& item : split_items(argument)) {
    std::string_view head = trim(item);
    std::vector<Dims> found;
    while (head.ends_with(']') && contains(head, "[")) {
      const size_t open = head.rfind('[');
      const auto dims = parse_sizes(head.substr(open + 1, head.size() - open - 2), ',');
      if (!dims) refuse();
      found.insert(found.begin(), dims.value_or(Dims()));
      head = head.substr(0, open);
    }
    const bool bracketed = !found.empty();
    if (!bracketed) {
      const size_t cut = head.find_last_of("=:") + 1;
      const auto dims = parse_sizes(lowercase(head.substr(cut)), 'x');
      if (!dims) refuse();
      found.push_back(dims.value_or(Dims()));
      head = head.substr(0, cut);
    }
    const bool is_one_size = !bracketed && found.front().size() == 1;
    if (head.empty() && by_commas && is_one_size) {
      list->back().push_back(found.front().front());
      continue;
    }
    if (head.ends_with('=') || head.ends_with(':')) head.remove_suffix(1);
    if (!head.empty() || list == nullptr) list = &(shapes[std::string(trim(head, "'\""))] = {});
    list->insert(list->end(), found.begin(), found.end());
    by_commas = is_one_size;
  }
}

/// Reads "batch=1,4,16", "batch:8" and "batch=1,sequence=64".
void parse_dims(const std::string& argument, std::map<std::string, Dims>& dims) {
  Dims* sizes = nullptr;
  for (const std::string& item : split(argument, ',')) {
    const size_t cut = item.find_last_of("=:") + 1;
    if (cut > 1) sizes = &(dims[std::string(trim(item.substr(0, cut - 1)))] = {});
    const auto size = parse_number<int64_t>(trim(item.substr(cut)));
    if (sizes == nullptr || !size || *size < 0)
      fail<UsageError>("--dim {}: write NAME=N, or NAME=1,4,16 for a sweep.", argument);
    sizes->push_back(*size);
  }
}

void add_label(SweepPoint& point, const std::string& name, const std::string& size) {
  point.label += fmt::format("{}{}={}", point.label.empty() ? "" : " ", name.empty() ? "input" : name, size);
}

std::vector<SweepPoint> step_through_shapes(const std::map<std::string, std::vector<Dims>>& shapes,
                                            const SweepPoint& base) {
  size_t steps = 1;
  for (const auto& [name, list] : shapes) steps = std::max(steps, list.size());
  std::vector<SweepPoint> points(steps, base);
  for (const auto& [name, list] : shapes) {
    if (list.size() != 1 && list.size() != steps)
      fail<UsageError>("--shape: give each input one shape, or all the same number.");
    for (size_t step = 0; step < steps; ++step) {
      points[step].request.shapes[name] = list[step % list.size()];
      if (list.size() > 1) add_label(points[step], name, to_string(list[step]));
    }
  }
  return points;
}

void check_count(size_t points) {
  if (points > kMaxSweepPoints) fail<UsageError>("a sweep has at most {} points.", kMaxSweepPoints);
}

/// Gives each point a copy for each of `values`.
void multiply(std::vector<SweepPoint>& points, const std::string& name, const auto& values,
              const auto& apply) {
  if (values.empty()) return;
  check_count(points.size() * values.size());
  for (const SweepPoint& point : std::exchange(points, {})) {
    for (const auto value : values) {
      SweepPoint& added = points.emplace_back(point);
      apply(added, value);
      if (values.size() > 1) add_label(added, name, std::to_string(value));
    }
  }
}

}  // namespace

std::pair<std::string, std::string> split_assignment(const std::string& text, std::string_view flag) {
  const size_t cut = contains(text, "=") ? text.find('=') : text.find_first_of("|:");
  if (cut == text.npos || cut == 0) fail<UsageError>("{} {}: write NAME=VALUE.", flag, text);
  return {text.substr(0, cut), text.substr(cut + 1)};
}

std::vector<SweepPoint> sweep_points(const RunOptions& options) {
  InputRequest base{.files = options.inputs, .seed = options.seed};
  for (const std::string& argument : options.values) {
    auto [name, value] = split_assignment(argument, "--value");
    base.values[name] = std::move(value);
  }
  std::map<std::string, std::vector<Dims>> shapes;
  for (const std::string& argument : options.shapes) parse_shapes(argument, shapes);
  std::map<std::string, Dims> dims;
  for (const std::string& argument : options.dims) parse_dims(argument, dims);

  // Sizes come last, since a chart's axis is the last that varies.
  std::vector<SweepPoint> settings{{"", base, options}};
  multiply(settings, "threads", options.thread_counts,
           [](SweepPoint& point, int threads) { point.options.session.threads = threads; });
  multiply(settings, "concurrency", options.concurrencies,
           [](SweepPoint& point, int callers) { point.options.traffic.concurrency = callers; });
  std::vector<SweepPoint> points;
  for (const SweepPoint& setting : settings) {
    std::ranges::move(step_through_shapes(shapes, setting), std::back_inserter(points));
    check_count(points.size());
  }
  for (const auto& [name, sizes] : dims)
    multiply(points, name, sizes, [&](SweepPoint& point, int64_t size) { point.request.dims[name] = size; });
  return points;
}

InputRequest single_input_request(const RunOptions& options) {
  std::vector<SweepPoint> points = sweep_points(options);
  if (points.size() > 1 || !options.thread_counts.empty() || !options.concurrencies.empty())
    fail<UsageError>("only ortprof run sweeps over a list of sizes or settings. Give one value.");
  return std::move(points.front().request);
}

}  // namespace ortprof
