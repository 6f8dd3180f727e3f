#include <nanobind/ndarray.h>

#include "bindings.hpp"
#include "ortprof/import/event_table.hpp"
#include "ortprof/import/limits.hpp"

namespace ortprof {
namespace {

template <typename Number>
using Array = nb::ndarray<nb::numpy, const Number, nb::ndim<1>, nb::c_contig>;

/// A property that shows a vector without a copy, and keeps its owner alive.
template <typename Owner, typename Number>
auto array_of(std::vector<Number> Owner::* member) {
  return [member](const Owner& owner) {
    return Array<Number>((owner.*member).data(), {(owner.*member).size()});
  };
}

nb::list values_of(const EventColumn& column) {
  nb::list values;
  for (const std::string& value : column.values) values.append(to_str(value));
  return values;
}

/// For events that are already in a data frame. `labels` holds each distinct category and name.
std::vector<int32_t> number_frame_runs(const std::vector<std::pair<std::string, std::string>>& labels,
                                       const Array<int64_t>& label, const Array<int64_t>& thread,
                                       const Array<int64_t>& start_us, const Array<int64_t>& duration_us) {
  std::vector<EventKind> kinds;
  kinds.reserve(labels.size());
  for (const auto& [category, name] : labels) kinds.push_back(classify({.category = category, .name = name}));
  Events events(std::min({label.size(), thread.size(), start_us.size(), duration_us.size()}));
  for (size_t row = 0; Event& event : events) {
    if (static_cast<size_t>(thread(row)) >= kMaxDistinctThreads)
      refuse_distinct(kMaxDistinctThreads, "threads");
    event.kind = kinds.at(static_cast<size_t>(label(row)));
    event.thread = static_cast<uint64_t>(thread(row));
    event.start_us = start_us(row);
    event.duration_us = duration_us(row++);
  }
  return number_runs(events, false);
}

}  // namespace

void bind_events(nb::module_& module) {
  nb::class_<EventColumn>(module, "EventColumn")
      .def_ro("name", &EventColumn::name)
      .def_ro("is_json", &EventColumn::is_json)
      .def_prop_ro("codes", array_of(&EventColumn::codes))
      .def_prop_ro("integers", array_of(&EventColumn::integers))
      .def_prop_ro("values", &values_of);

  nb::class_<Note>(module, "Note")
      .def_prop_ro("code", [](const Note& note) { return to_string(note.code); })
      .def_ro("message", &Note::message);

  nb::class_<EventTable>(module, "EventTable")
      .def(nb::new_([](const Path& path) { return without_gil([&] { return read_event_table(path); }); }))
      .def_prop_ro("start_us", array_of(&EventTable::start_us))
      .def_prop_ro("duration_us", array_of(&EventTable::duration_us))
      .def_prop_ro("runs", array_of(&EventTable::runs))
      .def_ro("columns", &EventTable::columns)
      .def_ro("notes", &EventTable::notes);

  module.def("number_runs", &number_frame_runs, nb::call_guard<nb::gil_scoped_release>());
}

}  // namespace ortprof
