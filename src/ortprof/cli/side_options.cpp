#include <CLI/CLI.hpp>

#include <algorithm>

#include "ortprof/cli/shared_options.hpp"

namespace ortprof {
namespace {

/// Adds what both sides were given for the inputs that a side's own options do not name.
template <typename Given>
void restore_others(std::vector<Given> common, std::vector<Given>& own) {
  std::erase_if(common,
                [&](const Given& given) { return std::ranges::count(own, given.input, &Given::input) > 0; });
  own.insert(own.begin(), common.begin(), common.end());
}

}  // namespace

void add_side_options(RunOptions& options, const std::function<void()>& add_own) {
  const auto providers = std::exchange(options.session.providers, {});
  auto dims = std::exchange(options.dims, {});
  auto shapes = std::exchange(options.shapes, {});
  const auto values = std::exchange(options.values, {});
  const auto inputs = std::exchange(options.inputs, {});
  const Samples samples = std::exchange(options.samples, {});
  add_own();
  if (options.session.providers.empty()) options.session.providers = providers;
  const bool has_own_samples =
      !options.samples.files().empty() || std::ranges::count(options.inputs, "", &InputFile::input) > 0;
  if (!has_own_samples) options.samples = samples;
  options.dims.merge(dims);
  options.shapes.merge(shapes);
  restore_others(values, options.values);
  restore_others(inputs, options.inputs);
}

std::string parse_side_flags(const std::string& option, const std::string& words, RunOptions& options) {
  std::string label;
  CLI::App app;
  app.set_help_flag();
  add_run_options(app, options);
  OptionGroup(app, "").value("--model", "", "", options.model);
  add_session_choice(OptionGroup(app, ""), options.only_session);
  OptionGroup(app, "").value("--label", "", "", label);
  try {
    app.parse(words);
  } catch (const CLI::ParseError& error) {
    const std::vector<std::string> stray = app.remaining();
    const bool may_be_split = !stray.empty() && !stray.front().starts_with('-');
    fail<UsageError>("{} \"{}\": {}.{}", option, trim(words), without_suffix(error.what(), "."),
                     may_be_split ? " A value with a space needs quotes of its own." : "");
  }
  return label;
}

}  // namespace ortprof
