#include <nlohmann/json.hpp>

#include "bindings.hpp"
#include "ortprof/cli/command.hpp"
#include "ortprof/profile/serial.hpp"
#include "ortprof/output/json/result_json.hpp"

namespace ortprof {
namespace {

// A pickle holds the profiles and the view. The figures are computed again from those.
using ViewState = std::tuple<std::string, size_t, uint8_t, size_t, std::string>;
using CoordinateState = std::tuple<std::string, std::string, double, bool>;
using PartState =
    std::tuple<ProfileState, std::vector<CoordinateState>, std::optional<double>>;  // and the batch
using State = std::tuple<std::string, ViewState, std::vector<PartState>, double,
                         std::vector<std::pair<std::string, std::string>>>;

std::string kind_of(const Result& result) {
  return std::array{"Report", "Sweep", "Comparison", "Tuning", "Runtimes"}[result.index()];
}

ViewState state_of(const View& view) {
  std::string keys;
  for (const Key key : view.by) keys += (keys.empty() ? "" : ",") + std::string(to_string(key));
  return {keys, view.depth, static_cast<uint8_t>(view.sort), view.top, view.filter};
}

State state_of(const Result& result) {
  State state{kind_of(result), {}, {}, 0, {}};
  auto& [kind, view, parts, threshold, failures] = state;
  const auto add = [&](const Report& report, const std::vector<Coordinate>& coordinates = {},
                       std::optional<double> batch = {}) {
    view = state_of(report.view);
    std::vector<CoordinateState> place;
    for (const auto& [name, text, size, is_setting] : coordinates)
      place.emplace_back(name, text, size, is_setting);
    parts.emplace_back(ortprof::state_of(*report.profile), place, batch);
  };
  if (const auto* report = std::get_if<Report>(&result)) {
    add(*report);
  } else if (const auto* sweep = std::get_if<Sweep>(&result)) {
    for (const Sweep::Point& point : sweep->points) add(point.report, point.coordinates, point.batch);
    for (const auto& [label, message] : sweep->failures) failures.emplace_back(label, message);
  } else if (const auto* comparison = std::get_if<Comparison>(&result)) {
    for (const Report& side : comparison->sides) add(side);
    view = state_of(comparison->view);
    threshold = comparison->threshold;
  } else {
    throw nb::type_error("only the results of run, report and diff can be pickled. Use to_dict().");
  }
  return state;
}

Result restore(const State& state) {
  const auto& [kind, view_state, parts, threshold, failures] = state;
  const auto& [keys, depth, sort, top, filter] = view_state;
  const View view{parse_keys(keys), depth, static_cast<SortOrder>(sort), top, filter};
  const auto profile = [&](size_t part) {
    return std::make_shared<const Profile>(restore_profile(std::get<0>(parts.at(part))));
  };
  if (kind == "Report") return make_report(profile(0), view);
  if (kind == "Comparison") return compare(profile(0), profile(1), view, threshold);
  Sweep sweep;
  for (const auto& [saved, place, batch] : parts) {
    std::vector<Coordinate> coordinates;
    for (const CoordinateState& each : place) coordinates.push_back(std::make_from_tuple<Coordinate>(each));
    sweep.points.push_back(
        {label_of(coordinates), make_report(profile(sweep.points.size()), view), batch, coordinates});
  }
  for (const auto& [label, message] : failures) sweep.failures.push_back({label, message});
  return sweep;
}

std::vector<Result> parts_of(const Result& result) {
  std::vector<Result> parts;
  if (const auto* comparison = std::get_if<Comparison>(&result))
    parts.assign(comparison->sides.begin(), comparison->sides.end());
  if (const auto* sweep = std::get_if<Sweep>(&result))
    for (const Sweep::Point& point : sweep->points) parts.emplace_back(point.report);
  return parts;
}

Command parse(const std::vector<nb::bytes>& words) {
  std::vector<std::string> texts;
  texts.reserve(words.size());
  for (const nb::bytes& word : words) texts.emplace_back(view_of(word));
  Command command = parse_command(std::move(texts));
  if (command.name.empty()) throw UsageError(command.message);
  return command;
}

Result with_outputs(const Command& command, Result result) {
  for (const Path& file : command.outputs) save(result, file);
  return result;
}

void bind_command(nb::module_& module) {
  nb::class_<Command>(module, "Command")
      .def(nb::new_(&parse))
      .def("execute",
           [](const Command& command) {
             return without_gil([&] { return with_outputs(command, execute(command)); });
           })
      .def("diff",
           [](const Command& command, const std::vector<std::optional<Result>>& reports) {
             DiffOptions options{command.view, command.run_range, command.threshold};
             if (reports.front()) options.profiles[0] = std::get<Report>(*reports.front()).profile;
             if (reports.back()) options.profiles[1] = std::get<Report>(*reports.back()).profile;
             return without_gil(
                 [&] { return with_outputs(command, diff(command.run, command.side_b, options)); });
           })
      .def("report", [](const Command& command, const Profile& profile) {
        return without_gil([&] { return with_outputs(command, report(profile, command.report_options())); });
      });
}

}  // namespace

void bind_results(nb::module_& module) {
  nb::class_<Result>(module, "Result")
      .def_prop_ro("kind", &kind_of)
      .def("parts", &parts_of)
      .def("profile", [](const Result& result) { return *std::get<Report>(result).profile; })
      .def("is_slower_by",
           [](const Result& result, double fraction) {
             return std::get<Comparison>(result).is_slower_by(fraction);
           })
      .def("json",
           [](const Result& result) { return without_gil([&] { return dump(as_json(result), -1); }); })
      .def("table",
           [](const Result& result) { return without_gil([&] { return dump(main_table(result), -1); }); })
      .def("render",
           [](const Result& result, const std::string& ending) {
             return to_bytes(without_gil([&] { return render(result, format_of("." + ending)); }));
           })
      .def("save",
           [](const Result& result, const Path& file) {
             without_gil([&] {
               save(result, file);
               return true;
             });
           })
      .def("__getstate__", [](const Result& result) { return without_gil([&] { return state_of(result); }); })
      .def("__setstate__", [](Result& result, const State& state) {
        new (&result) Result(without_gil([&] { return restore(state); }));
      });
  bind_command(module);
}

}  // namespace ortprof
