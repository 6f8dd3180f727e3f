#include <nlohmann/json.hpp>

#include "bindings.hpp"
#include "ortprof/cli/command.hpp"
#include "ortprof/output/json/result_json.hpp"
#include "ortprof/output/saved_profile.hpp"

namespace ortprof {
namespace {

// A pickle holds the profiles and the view. The figures are computed again from those.
using ViewState = std::tuple<std::vector<uint8_t>, size_t, uint8_t, size_t, std::string>;
using CoordinateState = std::tuple<std::string, std::string, double, bool>;
using PartState = std::pair<RecordingState, std::vector<CoordinateState>>;
using State = std::tuple<std::string, ViewState, std::vector<PartState>, double,
                         std::vector<std::pair<std::string, std::string>>>;

std::string kind_of(const Result& result) {
  return std::array{"Report", "Sweep", "Comparison", "Tuning", "Runtimes", "Optimization"}[result.index()];
}

ViewState state_of(const View& view) {
  std::vector<uint8_t> keys;
  keys.reserve(view.by.size());
  for (const Key key : view.by) keys.push_back(static_cast<uint8_t>(key));
  return {keys, view.depth, static_cast<uint8_t>(view.sort), view.top, view.filter};
}

State state_of(const Result& result) {
  State state{kind_of(result), {}, {}, 0, {}};
  auto& [kind, view, parts, threshold, failures] = state;
  const auto add = [&](const auto& report, const std::vector<Coordinate>& coordinates = {}) {
    view = state_of(report.view);
    std::vector<CoordinateState> place;
    for (const auto& [name, text, size, is_setting] : coordinates)
      place.emplace_back(name, text, size, is_setting);
    parts.emplace_back(ortprof::state_of(recording_of(report)), place);
  };
  if (const auto* report = std::get_if<Report>(&result)) {
    add(*report);
  } else if (const auto* sweep = std::get_if<Sweep>(&result)) {
    for (const Sweep::Point& point : sweep->points) add(point.report, point.coordinates);
    for (const auto& [label, message] : sweep->failures) failures.emplace_back(label, message);
  } else if (const auto* comparison = std::get_if<Comparison>(&result)) {
    add(*comparison);
    threshold = comparison->threshold;
  } else {
    throw nb::type_error("only the results of run, report and diff can be pickled. Use to_dict().");
  }
  return state;
}

Result restore(const State& state) {
  const auto& [kind, view_state, parts, threshold, failures] = state;
  const auto& [keys, depth, sort, top, filter] = view_state;
  View view{{}, depth, static_cast<SortOrder>(sort), top, filter};
  for (const uint8_t key : keys) view.by.push_back(static_cast<Key>(key));
  const auto report_of = [&](const RecordingState& saved) {
    Recording recording = restore_recording(saved);
    view.title = recording.title;
    return make_report(std::make_shared<const Profile>(std::move(recording.profile)), view, recording.trials);
  };
  if (kind == "Report") return report_of(parts.at(0).first);
  if (kind == "Comparison") {
    Recording both = restore_recording(parts.at(0).first);
    view.title = both.title;
    return compare(
        {Recording{std::move(both.profile)}, Recording{std::move(both.side_b).value_or(Profile())}}, view,
        threshold, both.pairing);
  }
  Sweep sweep;
  for (const auto& [saved, place] : parts) {
    std::vector<Coordinate> coordinates;
    for (const CoordinateState& each : place) coordinates.push_back(std::make_from_tuple<Coordinate>(each));
    sweep.points.push_back({label_of(coordinates), report_of(saved), coordinates});
  }
  for (const auto& [label, message] : failures) sweep.failures.push_back({label, message});
  return sweep;
}

std::vector<Result> reports_of(const Result& result) {
  std::vector<Result> parts;
  if (const auto* report = std::get_if<Report>(&result))
    parts.assign(report->parts.begin(), report->parts.end());
  if (const auto* comparison = std::get_if<Comparison>(&result))
    parts.assign(comparison->sides.begin(), comparison->sides.end());
  if (const auto* sweep = std::get_if<Sweep>(&result))
    for (const Sweep::Point& point : sweep->points) parts.emplace_back(point.report);
  return parts;
}

nb::list parts_of(const Feeds& outputs) {
  nb::list parts;
  for (const auto& [name, tensors] : outputs) {
    for (const Tensor& tensor : tensors) {
      nb::list strings;
      for (const std::string& text : tensor.strings) strings.append(to_str(text));
      parts.append(nb::make_tuple(to_str(name), tensor.type, tensor.dims, to_bytes(tensor.bytes), strings));
    }
  }
  return parts;
}

Result with_outputs(const Command& command, Result result) {
  for (const Path& file : command.outputs) save(result, file);
  return result;
}

void bind_command(nb::module_& module) {
  bind_options(module)
      .def("execute",
           [](const Command& command) {
             return without_gil([&] { return with_outputs(command, execute(command)); });
           })
      .def("diff",
           [](const Command& command, const std::vector<std::optional<Result>>& reports) {
             DiffOptions options = command.diff_options();
             for (const size_t side : {0, 1}) {
               const std::optional<Result>& given = side == 0 ? reports.front() : reports.back();
               if (!given) continue;
               options.profiles[side] = std::get<Report>(*given).profile;
               if (options.labels[side].empty()) options.labels[side] = std::get<Report>(*given).view.title;
             }
             return without_gil(
                 [&] { return with_outputs(command, diff(command.run, command.side_b, options)); });
           })
      .def(
          "optimize",
          [](Command command, const std::optional<nb::callable>& metric) {
            command.take_model_from_outputs();
            if (metric)
              command.optimize.metric = [&](const Feeds& original, const Feeds& candidate) {
                const nb::gil_scoped_acquire gil;
                return nb::cast<double>((*metric)(parts_of(original), parts_of(candidate)));
              };
            return without_gil([&] { return with_outputs(command, execute(command)); });
          },
          nb::arg().none())
      .def("report", [](const Command& command, const Recording& profile) {
        return without_gil([&] { return with_outputs(command, report(profile, command.report_options())); });
      });
}

}  // namespace

void bind_results(nb::module_& module) {
  nb::class_<Result>(module, "Result")
      .def_prop_ro("kind", &kind_of)
      .def("parts", &reports_of)
      .def("profile", [](const Result& result) { return recording_of(std::get<Report>(result)); })
      .def("is_slower_by",
           [](const Result& result, double fraction) {
             return std::get<Comparison>(result).is_slower_by(fraction);
           })
      .def("is_larger_by",
           [](const Result& result, double fraction) {
             return std::get<Comparison>(result).is_larger_by(fraction);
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
