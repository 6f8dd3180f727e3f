#include "ortprof/output/sharing.hpp"

#include <algorithm>

#include "ortprof/base/identity.hpp"

namespace ortprof {
namespace {

// Each of these calls `visit` with the strings that may hold a path. The names of nodes only look like paths.

void visit_all(auto& texts, const auto& visit) { std::ranges::for_each(texts, visit); }

void visit_notes(auto& notes, const auto& visit) {
  for (auto& note : notes) visit(note.message);
}

void visit_settings(auto& settings, const auto& visit) {
  for (auto* list : {&settings.op_libraries, &settings.plugins}) visit_all(*list, visit);
  for (auto& provider : settings.providers) {
    for (auto& [key, value] : provider.options) visit(value);
  }
  for (auto& [key, value] : settings.config) visit(value);
}

void visit_profile(auto& profile, const auto& visit) {
  visit(profile.saved_as);
  visit_all(profile.overrides, visit);
  if (profile.program) visit_all(profile.program->command, visit);
  if (profile.generation) visit(profile.generation->model);
  for (auto& source : profile.sources) visit(source.name);
  visit_notes(profile.notes, visit);
  for (auto& sample : profile.samples) visit(sample.name);
  for (auto& session : profile.sessions) {
    for (auto* text : {&session.name, &session.model, &session.runtime.path, &session.created_at})
      visit(*text);
    for (auto& plugin : session.runtime.plugins) visit(plugin.library);
    for (auto& input : session.inputs) visit(input.values);
    visit_settings(session.settings, visit);
  }
}

class Masker {
 public:
  void operator()(std::string& text) const { text = mask_(std::move(text)); }

  void operator()(Finding& finding) const {
    for (std::string* text : {&finding.message, &finding.flags, &finding.python, &finding.cpp})
      (*this)(*text);
    if (finding.trial) (*this)(finding.trial->failure);
    for (RemedyTrial& trial : finding.other_trials) (*this)(trial.failure);
  }

  void operator()(Report& report) const {
    visit_notes(report.notes, std::cref(*this));
    for (auto* findings : {&report.findings, &report.ruled_out}) visit_all(*findings, std::cref(*this));
    for (RemedyTrial& trial : report.trials) (*this)(trial.failure);
    for (auto* groups : {&report.sessions, &report.samples}) {
      for (RunGroup& group : *groups) (*this)(group.name);
    }
    for (Row& row : report.grouping.rows) {
      for (size_t at = 0; at < row.keys.size(); ++at) {
        if (report.view.by[at] >= Key::kSession) (*this)(row.keys[at]);
      }
    }
    (*this)(report.part_name);
    visit_all(report.parts, std::cref(*this));
    // A profile can be large, so it is copied only if it has something to hide.
    bool changes = false;
    visit_profile(*report.profile, [&](const std::string& text) { changes |= mask_(text) != text; });
    if (!changes) return;
    const auto profile = std::make_shared<Profile>(*report.profile);
    visit_profile(*profile, std::cref(*this));
    report.profile = profile;
  }

  void operator()(Sweep& sweep) const {
    for (Sweep::Point& point : sweep.points) (*this)(point.report);
    visit_notes(sweep.failures, std::cref(*this));
  }

  void operator()(Comparison& comparison) const {
    visit_all(comparison.sides, std::cref(*this));
    visit_all(comparison.labels, std::cref(*this));
    visit_all(comparison.findings, std::cref(*this));
    for (OutputDifference& output : comparison.pairing.outputs) (*this)(output.mismatch);
    if (std::optional<Accuracy>& accuracy = comparison.pairing.accuracy) {
      for (NonFiniteNode& first : accuracy->non_finite) (*this)(first.sample);
    }
    for (ChangedRow& row : comparison.rows) {
      for (size_t at = 0; at < row.keys.size(); ++at) {
        if (comparison.view.by[at] >= Key::kSession) (*this)(row.keys[at]);
      }
    }
    visit_notes(comparison.notes, std::cref(*this));
  }

  void operator()(Tuning& tuning) const {
    (*this)(tuning.model);
    (*this)(tuning.title);
    (*this)(tuning.sentence);
    for (auto* list : {&tuning.baseline_flags, &tuning.best_flags, &tuning.python, &tuning.cpp})
      visit_all(*list, std::cref(*this));
    for (Trial& trial : tuning.trials) {
      (*this)(trial.change);
      (*this)(trial.detail);
    }
    visit_notes(tuning.notes, std::cref(*this));
  }

  void operator()(Optimization& optimization) const {
    for (std::string* text : {&optimization.model, &optimization.title, &optimization.sentence})
      (*this)(*text);
    for (auto* list : {&optimization.flags, &optimization.script}) visit_all(*list, std::cref(*this));
    for (Candidate& candidate : optimization.candidates) (*this)(candidate.detail);
    visit_notes(optimization.notes, std::cref(*this));
  }
  void operator()(RuntimeList& list) const {
    for (RuntimeList::Entry& entry : list.entries) {
      (*this)(entry.details.runtime.path);
      (*this)(entry.failure);
      for (auto& [provider, reason] : entry.details.unloadable) (*this)(reason);
    }
  }

 private:
  IdentityMask mask_;
};

}  // namespace

Result for_sharing(Result result) {
  std::visit(Masker(), result);
  return result;
}

}  // namespace ortprof
