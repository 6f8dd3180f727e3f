#include <algorithm>

#include "ortprof/output/output.hpp"

namespace ortprof {
namespace {

std::vector<Note> notes_in(const auto& result) { return result.notes; }
std::vector<Note> notes_in(const RuntimeList&) { return {}; }

std::vector<Note> notes_in(const Sweep& sweep) {
  std::vector<Note> notes;
  for (const Sweep::Point& point : sweep.points) {
    for (const Note& note : point.report.notes) {
      if (!has_note(notes, note.code)) notes.push_back(note);
    }
  }
  for (const Sweep::Failure& failure : sweep.failures)
    notes.push_back({NoteCode::kPointFailed, "At " + failure.label + ": " + failure.message});
  return notes;
}

}  // namespace

std::vector<Note> notes_of(const Result& result) {
  return std::visit([](const auto& held) { return notes_in(held); }, result);
}

}  // namespace ortprof
