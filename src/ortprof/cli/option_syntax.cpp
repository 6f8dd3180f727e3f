#include "ortprof/cli/option_syntax.hpp"

#include <algorithm>
#include <optional>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/text.hpp"

namespace ortprof {
namespace {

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

/// A size that is given again joins the sweep, unless it is there already.
template <typename Size>
void add_to_sweep(const std::map<std::string, std::vector<Size>>& given,
                  std::map<std::string, std::vector<Size>>& all) {
  for (const auto& [name, sizes] : given) {
    if (all[name] != sizes) std::ranges::copy(sizes, std::back_inserter(all[name]));
  }
}

}  // namespace

void parse_shapes(const std::string& argument, std::map<std::string, std::vector<Dims>>& all) {
  std::map<std::string, std::vector<Dims>> shapes;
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
    if (!head.empty() || list == nullptr) list = &shapes[std::string(trim(head, "'\""))];
    list->insert(list->end(), found.begin(), found.end());
    by_commas = is_one_size;
  }
  add_to_sweep(shapes, all);
}

void parse_dims(const std::string& argument, std::map<std::string, std::vector<int64_t>>& all) {
  std::map<std::string, std::vector<int64_t>> dims;
  Dims* sizes = nullptr;
  for (const std::string& item : split(argument, ',')) {
    const size_t cut = item.find_last_of("=:") + 1;
    if (cut > 1) sizes = &dims[std::string(trim(item.substr(0, cut - 1)))];
    const auto size = parse_number<int64_t>(trim(item.substr(cut)));
    if (sizes == nullptr || !size || *size < 0)
      fail<UsageError>("--dim {}: write NAME=N, or NAME=1,4,16 for a sweep.", argument);
    sizes->push_back(*size);
  }
  add_to_sweep(dims, all);
}

InputValue parse_value(const std::string& argument) {
  // An input's name may hold "=", and so may its text. The model's own names settle that later.
  const auto [name, text] = split_assignment(argument, "--value");
  const std::string last = lowercase(text.substr(text.rfind('=') + 1));
  InputValue value{.input = name, .is_range = contains(last, ".."), .text = text};
  for (const std::string& word : split(replace_all(last, "..", ","), ',')) {
    const auto number = word == "true" ? 1 : word == "false" ? 0 : parse_number<double>(trim(word));
    if (!number) return {.input = name, .text = text};
    value.numbers.push_back(*number);
  }
  return value;
}

InputFile parse_input(const std::string& argument) {
  const size_t cut = argument.find('=');
  std::error_code unreachable;
  if (cut == argument.npos || cut == 0 || std::filesystem::exists(argument, unreachable))
    return {"", argument};
  return {argument.substr(0, cut), argument.substr(cut + 1)};
}

RunRange parse_run_range(const std::string& argument) {
  const auto position = [&](const std::string& word) {
    const auto number = parse_number<int64_t>(word);
    if (!number) fail<UsageError>("--run {}: write last, a run's number, or A:B.", argument);
    return *number;
  };
  const size_t colon = argument.find(':');
  if (colon == argument.npos) {
    const int64_t only = argument == "last" ? -1 : std::min<int64_t>(position(argument), UINT32_MAX);
    return {only, only == -1 ? std::nullopt : std::optional(only + 1)};
  }
  return {colon == 0 ? 0 : position(argument.substr(0, colon)),
          colon + 1 == argument.size() ? std::nullopt : std::optional(position(argument.substr(colon + 1)))};
}

std::pair<std::string, std::string> split_assignment(const std::string& text, std::string_view flag) {
  const size_t cut = contains(text, "=") ? text.find('=') : text.find_first_of("|:");
  if (cut == text.npos || cut == 0) fail<UsageError>("{} {}: write NAME=VALUE.", flag, text);
  return {text.substr(0, cut), text.substr(cut + 1)};
}

}  // namespace ortprof
