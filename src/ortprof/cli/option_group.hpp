#pragma once

#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include "ortprof/base/enum_names.hpp"
#include "ortprof/base/fail.hpp"
#include "ortprof/base/text.hpp"

namespace CLI {
class App;
}

namespace ortprof {

/// Adds options to one group of the help. Each takes one word, and may be given again.
class OptionGroup {
 public:
  using Handler = std::function<void(const std::string&)>;

  OptionGroup(CLI::App& app, std::string title) : app_(app), title_(std::move(title)) {}

  /// The help shows only the first name, so that aliases do not lengthen it.
  void text(const std::vector<std::string>& names, const std::string& word, const std::string& help,
            const Handler& handle) const;
  /// Takes no word, or one as in --arena=false. With no help, it is hidden.
  void action(const std::string& name, const std::string& help, const std::function<void(bool)>& act) const;

  /// Also does this whenever an option that is already there is given.
  void on_use(const std::string& name, const std::function<void()>& act) const;

  void list(const std::vector<std::string>& names, const std::string& word, const std::string& help,
            auto& items) const {
    text(names, word, help, [&items](const std::string& item) { items.emplace_back(item); });
  }

  void value(const std::string& name, const std::string& word, const std::string& help, auto& target) const {
    text({name}, word, help, [&target](const std::string& given) { target = given; });
  }

  void choice(const std::string& name, const std::string& choices, const std::string& help,
              const Handler& handle) const {
    text({name}, choices, help, [=](const std::string& given) {
      const std::vector<std::string> words = split(choices, '|');
      if (std::ranges::count(words, given) == 0)
        fail<UsageError>("{} {}: {}", name, given, suggest(given, words));
      handle(given);
    });
  }

  template <NamedEnum Enum>
  void choice(const std::string& name, const std::string& help, Enum& target) const {
    choice(name, fmt::format("{}", fmt::join(names_of<Enum>(), "|")), help,
           [&target](const std::string& given) { target = from_name<Enum>(given).value_or(target); });
  }

  template <typename Number>
  void number(const std::string& name, const std::string& word, const std::string& help, auto& target,
              Number least, Number most) const {
    text({name}, word, help,
         [=, &target](const std::string& given) { target = number_between(name, given, least, most); });
  }

  /// One number goes to `target`, and a list of them to `sweep`.
  void number_or_sweep(const std::string& name, const std::string& help, int& target, std::vector<int>& sweep,
                       int least, int most) const {
    text({name}, "N[,N...]", help, [=, &target, &sweep](const std::string& given) {
      sweep.clear();
      for (const std::string& word : split(given, ','))
        sweep.push_back(number_between(name, word, least, most));
      target = sweep.front();
      if (sweep.size() == 1) sweep.clear();
    });
  }

  void percent(const std::string& name, const std::string& help, auto& fraction) const {
    text({name}, "N%", help, [=, &fraction](const std::string& given) {
      const std::optional<double> parsed = parse_number<double>(without_suffix(given, "%"));
      const bool may_be_fraction = parsed && !given.ends_with('%') && *parsed > 0 && *parsed < 1;
      if (!parsed || !(*parsed >= 0 && *parsed < 1e6) || may_be_fraction)
        fail<UsageError>("{} {}: give a percentage, such as 5%.", name, given);
      fraction = *parsed / 100;
    });
  }

  void flag(const std::string& name, const std::string& help, bool& target, bool meaning = true) const {
    action(name, help, [&target, meaning](bool on) { target = on == meaning; });
  }

 private:
  template <typename Number>
  static Number number_between(const std::string& name, const std::string& given, Number least, Number most) {
    const std::optional<Number> parsed = parse_number<Number>(given);
    if (parsed && *parsed >= least && *parsed <= most) return *parsed;
    fail<UsageError>("{} {}: give a {}number from {} to {}.", name, given,
                     std::is_integral_v<Number> ? "whole " : "", least, most);
  }

  CLI::App& app_;
  std::string title_;
};

}  // namespace ortprof
