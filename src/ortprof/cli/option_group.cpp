#include "ortprof/cli/option_group.hpp"

#include <CLI/CLI.hpp>

namespace ortprof {

void OptionGroup::text(const std::vector<std::string>& names, const std::string& word,
                       const std::string& help, const Handler& handle) const {
  for (const std::string& name : names) {
    app_.add_option_function<std::string>(name, handle, help)
        ->trigger_on_parse()
        ->option_text(word)
        ->group(&name == names.data() ? title_ : "");
  }
}

void OptionGroup::on_use(const std::string& name, const std::function<void()>& act) const {
  app_.get_option(name)->each([act](const std::string&) { act(); });
}

void OptionGroup::action(const std::string& name, const std::string& help,
                         const std::function<void(bool)>& act) const {
  app_.add_flag_function(
          name, [act](int64_t count) { act(count > 0); }, help)
      ->trigger_on_parse()
      ->group(help.empty() ? "" : title_);
}

}  // namespace ortprof
