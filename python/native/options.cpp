// The library's options as Python objects, and the text forms that a keyword may also take.
#include <nanobind/stl/array.h>
#include <nanobind/stl/map.h>

#include "bindings.hpp"
#include "ortprof/base/fail.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/cli/command.hpp"
#include "ortprof/cli/option_syntax.hpp"
#include "ortprof/profile/provider.hpp"

namespace ortprof {
namespace {

template <NamedEnum Enum>
Enum named(std::string_view option, const std::string& name) {
  if (const std::optional<Enum> value = from_name<Enum>(name)) return *value;
  fail<UsageError>("{} {}: {}", option, name, suggest(name, names_of<Enum>()));
}

using TensorParts = std::tuple<std::string, Dims, nb::bytes, std::vector<nb::bytes>>;

void add_sample(RunOptions& run, const std::map<std::string, std::vector<TensorParts>>& given) {
  Feeds feeds;
  for (const auto& [name, tensors] : given) {
    std::vector<Tensor>& own = feeds[name];
    for (const auto& [type, dims, bytes, strings] : tensors) {
      own.push_back({type, dims, std::string(view_of(bytes))});
      for (const nb::bytes& text : strings) own.back().strings.emplace_back(view_of(text));
    }
  }
  run.samples.add(feeds);
}

void bind_session(nb::module_& module) {
  using Settings = SessionSettings;
  nb::class_<Settings>(module, "SessionSettings")
      .def_rw("threads", &Settings::threads)
      .def_rw("parallel", &Settings::parallel)
      .def_rw("arena", &Settings::arena)
      .def_rw("memory_pattern", &Settings::memory_pattern)
      .def_rw("config", &Settings::config)
      .def_rw("fixed_dims", &Settings::fixed_dims)
      .def("set_opt_level",
           [](Settings& settings, const std::string& name) {
             settings.opt_level = named<OptLevel>("opt_level", name);
           })
      .def("add_provider",
           [](Settings& settings, const std::string& text, std::map<std::string, std::string> options) {
             settings.providers.emplace_back(parse_provider(text)).options.merge(options);
           })
      .def("add_op_library",
           [](Settings& settings, const Path& file) { settings.op_libraries.push_back(file); })
      .def("add_plugin", [](Settings& settings, const Path& file) { settings.plugins.push_back(file); });
  nb::class_<Traffic>(module, "Traffic")
      .def_rw("concurrency", &Traffic::concurrency)
      .def_rw("rate", &Traffic::rate)
      .def_rw("io_binding", &Traffic::io_binding);
}

void bind_run(nb::module_& module) {
  using Options = RunOptions;
  nb::class_<Options>(module, "RunOptions")
      .def_rw("model", &Options::model)
      .def_rw("session", &Options::session)
      .def_rw("traffic", &Options::traffic)
      .def_rw("prompt", &Options::prompt)
      .def_rw("prompts", &Options::prompts)
      .def_rw("generate", &Options::generate)
      .def_rw("thread_counts", &Options::thread_counts)
      .def_rw("concurrencies", &Options::concurrencies)
      .def_rw("dims", &Options::dims)
      .def_rw("shapes", &Options::shapes)
      .def_rw("seed", &Options::seed)
      .def_rw("runs", &Options::runs)
      .def_rw("seconds", &Options::seconds)
      .def_rw("warmup", &Options::warmup)
      .def_rw("timeout_seconds", &Options::timeout_seconds)
      .def_rw("roofline", &Options::roofline)
      .def_rw("verify", &Options::verify)
      .def_rw("verbose", &Options::verbose)
      .def_rw("save_optimized", &Options::save_optimized)
      .def_rw("save_trace", &Options::save_trace)
      .def_rw("replacements", &Options::replacements)
      .def_rw("keep", &Options::keep)
      .def("set_command",
           [](Options& run, const std::vector<nb::bytes>& words) {
             run.command.clear();
             for (const nb::bytes& word : words) run.command.emplace_back(view_of(word));
           })
      .def("restate", [](Options& run,
                         const std::string& name) { run.restated.insert(named<Setting>("setting", name)); })
      .def("set_runtime", [](Options& run, const Path& place) { run.runtime = place; })
      .def("set_method",
           [](Options& run, const std::string& name) {
             run.method = name == "auto" ? std::nullopt : std::optional(named<Instrument>("method", name));
           })
      .def("parse_dims", [](Options& run, const std::string& text) { parse_dims(text, run.dims); })
      .def("parse_shapes", [](Options& run, const std::string& text) { parse_shapes(text, run.shapes); })
      .def("parse_value",
           [](Options& run, const std::string& text) { run.values.push_back(parse_value(text)); })
      .def("add_numbers", [](Options& run, const std::string& input, const std::vector<double>& numbers,
                             bool is_range) { run.values.push_back({input, numbers, is_range}); })
      .def("add_input",
           [](Options& run, const std::string& input, const Path& file) {
             run.inputs.push_back(input.empty() ? parse_input(file) : InputFile{input, file});
           })
      .def("add_sample", &add_sample)
      .def("parse_flags", [](Options& run, const std::string& option,
                             const std::string& flags) { return parse_side_flags(option, flags, run); })
      .def("as_side",
           [](Options& run, const nb::callable& add_own) { add_side_options(run, [&] { add_own(); }); });
}

}  // namespace

nb::class_<Command> bind_options(nb::module_& module) {
  bind_session(module);
  bind_run(module);
  module.def("split_assignment", [](const std::string& text, const std::string& option) {
    return split_assignment(text, option);
  });
  nb::class_<View>(module, "View")
      .def_rw("depth", &View::depth)
      .def_rw("top", &View::top)
      .def_rw("filter", &View::filter)
      .def_rw("title", &View::title)
      .def("set_keys", [](View& view, const std::string& keys) { view.by = parse_keys(keys); })
      .def("set_sort", [](View& view, const std::string& order) { view.sort = parse_sort_order(order); });
  nb::class_<TuneOptions>(module, "TuneOptions")
      .def_rw("budget_seconds", &TuneOptions::budget_seconds)
      .def_rw("keep", &TuneOptions::keep)
      .def_rw("tolerance", &TuneOptions::tolerance)
      .def("set_goal",
           [](TuneOptions& tune, const std::string& name) { tune.goal = named<Goal>("goal", name); });
  nb::class_<OptimizeOptions>(module, "OptimizeOptions")
      .def_rw("max_error", &OptimizeOptions::max_error)
      .def_rw("budget_seconds", &OptimizeOptions::budget_seconds)
      .def_rw("is_model_in_memory", &OptimizeOptions::is_model_in_memory)
      .def_rw("python", &OptimizeOptions::python);
  return nb::class_<Command>(module, "Command")
      .def("__init__",
           [](Command* command, const std::string& action) {
             new (command) Command{named<Action>("action", action)};
           })
      .def_rw("traces", &Command::traces)
      .def_rw("run", &Command::run)
      .def_rw("side_b", &Command::side_b)
      .def_rw("view", &Command::view)
      .def_rw("session", &Command::session)
      .def_rw("labels", &Command::labels)
      .def_rw("tune", &Command::tune)
      .def_rw("optimize_options", &Command::optimize)
      .def_rw("accuracy", &Command::accuracy)
      .def_rw("threshold", &Command::threshold)
      .def_rw("outputs", &Command::outputs)
      .def(
          "set_run_range",
          [](Command& command, int64_t first, std::optional<int64_t> end) {
            command.run_range = {first, end};
          },
          nb::arg(), nb::arg().none())
      .def("parse_run_range",
           [](Command& command, const std::string& text) { command.run_range = parse_run_range(text); });
}

}  // namespace ortprof
